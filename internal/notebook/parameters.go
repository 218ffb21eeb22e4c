package notebook

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// The tags are papermill's, so that its notebooks work unchanged.
const (
	parametersTag = "parameters"
	injectedTag   = "injected-parameters"
)

const pythonKeywords = " False None True and as assert async await break class continue def del elif else except finally" +
	" for from global if import in is lambda nonlocal not or pass raise return try while with yield "

var (
	assignment  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^([\pL_][\pL\d_]*)\s*(?::[^=\n]+)?=\s*(.*)`) })
	literal     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([-\d"'\[{]|(True|False|None)\b)`) })
	plainNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`) })
)

func isNamePart(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// Mentioned picks the names that occur in the notebook's code, in sorted order.
func (n *Notebook) Mentioned(names []string) (found []string) {
	var code strings.Builder
	for _, cell := range n.cells {
		if cell["cell_type"] == "code" && !cell.hasTag(injectedTag) {
			code.WriteString(asText(cell["source"]) + "\n")
		}
	}
	seen := map[string]bool{}
	for word := range strings.FieldsFuncSeq(code.String(), func(r rune) bool { return !isNamePart(r) }) {
		seen[word] = true
	}
	for _, name := range names {
		if seen[name] || strings.Contains(name, "-") && strings.Contains(code.String(), name) {
			found = append(found, name)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// Parameter is a variable that is also in the kernel's environment, under the same name.
type Parameter struct{ Name, Value string }

// Inject adds a Python cell that reads the parameters from the environment, after
// the cell tagged "parameters" or else first. Their values choose their types, and
// never enter the code. It returns those that Python can have as variables.
func (n *Notebook) Inject(parameters []Parameter) (injected []Parameter, err error) {
	n.cells = slices.DeleteFunc(n.cells, func(cell object) bool { return cell.hasTag(injectedTag) })
	place, defaults := 0, map[string]string{}
	for i, cell := range n.cells {
		if cell.hasTag(parametersTag) {
			place = i + 1
			for _, match := range assignment().FindAllStringSubmatch(asText(cell["source"]), -1) {
				defaults[match[1]] = match[2]
			}
		}
	}
	source := "# Parameters from flow\nimport os as _os"
	for _, p := range parameters {
		if !isPythonName(p.Name) {
			continue
		}
		expression, err := p.expression(defaults[p.Name])
		if err != nil {
			return nil, err
		}
		source, injected = source+"\n"+p.Name+" = "+expression, append(injected, p)
	}
	if len(injected) == 0 {
		return nil, nil
	}
	cell := object{
		"cell_type": "code", "execution_count": nil, "outputs": []any{}, "source": source,
		"metadata": map[string]any{"tags": []any{injectedTag}},
	}
	if len(n.cells) > 0 && n.cells[0]["id"] != nil {
		cell["id"] = injectedTag
	}
	n.cells = slices.Insert(n.cells, place, cell)
	return injected, nil
}

// Overwritten tells of the first cell after the added one that sets a parameter to a literal, which would undo it unseen.
func (n *Notebook) Overwritten(parameters []Parameter) (warning string) {
	added := slices.IndexFunc(n.cells, func(cell object) bool { return cell.hasTag(injectedTag) })
	for i := added + 1; i < len(n.cells); i++ {
		for _, match := range assignment().FindAllStringSubmatch(asText(n.cells[i]["source"]), -1) {
			name, value := match[1], match[2]
			if n.cells[i]["cell_type"] == "code" && literal().MatchString(value) && !strings.Contains(value, name) &&
				slices.ContainsFunc(parameters, func(p Parameter) bool { return p.Name == name }) {
				return fmt.Sprintf("%s sets %s, so the step's value is lost; tag that cell %q in Jupyter", n.Describe(i), name, parametersTag)
			}
		}
	}
	return ""
}

func isPythonName(name string) bool {
	return name != "" && !unicode.IsDigit([]rune(name)[0]) && !strings.Contains(pythonKeywords, " "+name+" ") &&
		!strings.ContainsFunc(name, func(r rune) bool { return !isNamePart(r) })
}

// expression converts the variable to the type of its default, or to a number if it is plainly written as one.
func (p Parameter) expression(fallback string) (string, error) {
	text := fmt.Sprintf("_os.environ[%q]", p.Name)
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(fallback, prefix) })
	}
	switch {
	case starts(`"`, `'`, `r"`, `r'`, `f"`, `f'`):
	case starts("True", "False"):
		if !slices.Contains([]string{"true", "false", "yes", "no", "1", "0"}, strings.ToLower(p.Value)) {
			return "", fmt.Errorf("the parameter %s is True or False in the notebook: set the variable to true or false", p.Name)
		}
		return text + `.lower() in ("true", "yes", "1")`, nil
	case starts("[", "{"):
		if !json.Valid([]byte(p.Value)) {
			return "", fmt.Errorf(`the parameter %s is a list or dict in the notebook: set the variable to JSON, such as ["a", "b"]`, p.Name)
		}
		return `__import__("json").loads(` + text + ")", nil
	case plainNumber().MatchString(p.Value) && strings.Contains(p.Value, "."):
		return "float(" + text + ")", nil
	case plainNumber().MatchString(p.Value):
		return "int(" + text + ")", nil
	}
	return text, nil
}

// Record lists the values as the output of the added cell, so that the executed notebook says what it ran with.
func (n *Notebook) Record(parameters []Parameter) {
	var lines []any
	for _, p := range parameters {
		lines = append(lines, p.Name+": "+p.Value+"\n")
	}
	for _, cell := range n.cells {
		if cell.hasTag(injectedTag) {
			cell["outputs"] = []any{map[string]any{"output_type": "stream", "name": "stdout", "text": lines}}
		}
	}
}
