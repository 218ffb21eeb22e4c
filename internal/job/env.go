package job

import (
	"crypto/rand"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"example.com/flow/internal/vars"
	"example.com/flow/parser"
	"example.com/flow/steps"
)

const (
	// maxListVariable stays under the kernel's 128 KiB for one variable.
	maxListVariable = 100 << 10
	// maxNumbered bounds the INPUTn that a body gets without mentioning them.
	maxNumbered  = 1000
	listVariable = "INPUTS_FILE"
)

// Build makes the step ready to run. Unless listFile is "", $INPUTS_FILE names it, and the caller writes it with WriteList.
// texts are the body and its scripts.
func (b *Builder) Build(step Step, texts []string) (job *steps.Job, listFile string, err error) {
	job = b.Outline(step)
	own := map[string]string{}
	b.addFamily(own, "INPUT", job.Inputs, job.Body)
	b.addFamily(own, "OUTPUT", job.Outputs, job.Body)
	if listFile, err = b.listFile(step, job, own, texts); err != nil {
		return nil, "", err
	} else if listFile != "" {
		own[listVariable] = listFile
	}
	var refused string
	job.Body, err = step.Source.Body(func(name string) (string, bool) {
		value, ok, safe := paste(step, job, own, name)
		if !safe {
			refused = name
		}
		return value, ok
	})
	if refused != "" {
		err = &parser.Error{Pos: job.BodyPos, Cause: "$[" + refused + "] is too long, or holds a file's name that could be read as code",
			Fix: "read " + refused + " or INPUTS_FILE from the environment"}
	}
	if err != nil {
		return nil, "", err
	}
	own["PWD"] = job.Dir
	job.Env = make([]string, 0, len(b.Env)+len(job.Vars)+len(own))
	for _, entry := range b.Env {
		name, _, _ := strings.Cut(entry, "=")
		if _, declared := job.Vars[name]; !declared && name != "PWD" {
			job.Env = append(job.Env, entry)
		}
	}
	for name, value := range job.Vars {
		if _, hidden := own[name]; !hidden && len(value) <= maxListVariable {
			job.Env = append(job.Env, name+"="+value)
		}
	}
	for name, value := range own {
		job.Env = append(job.Env, name+"="+value)
	}
	return job, listFile, nil
}

// listFile names the file for $INPUTS_FILE, if the step gets one. A workflow's own variable of that name keeps its value.
func (b *Builder) listFile(step Step, job *steps.Job, own map[string]string, texts []string) (string, error) {
	named := strings.Contains(job.Body, listVariable) || slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, listVariable) })
	_, fits := own["INPUTS"]
	_, inherited := (&steps.Job{Env: b.Env}).Lookup(listVariable)
	if _, declared := job.Vars[listVariable]; declared || inherited || fits && !named && !slices.ContainsFunc(job.Inputs, isMatch) {
		return "", nil
	}
	at := slices.IndexFunc(job.Inputs, func(a steps.Artifact) bool { return strings.Contains(location(a), "\n") })
	switch {
	case at < 0:
		return path.Join(b.Workspace.TempDir, "inputs-"+rand.Text()), nil
	case named:
		return "", &parser.Error{Pos: step.Source.Pos, Fix: "rename it, or read the inputs from $INPUTS",
			Cause: fmt.Sprintf("the input %q has a line break in its name, and $%s has one name a line", job.Inputs[at].Name, listVariable)}
	}
	return "", nil
}

func isMatch(a steps.Artifact) bool { return a.Glob != "" }

// location is what a body gets for an artifact.
func location(a steps.Artifact) string {
	switch {
	case a.Absent:
		return ""
	case a.IsTable():
		return a.Stored
	}
	return a.Path
}

// addFamily sets INPUT, INPUT0…, INPUTS, INPUTN and INPUT_DB, or the same for OUTPUT.
func (b *Builder) addFamily(own map[string]string, family string, artifacts []steps.Artifact, body string) {
	var all []string
	for i, a := range artifacts {
		if !a.Absent {
			all = append(all, location(a))
		}
		name := family + strconv.Itoa(i)
		if i >= maxNumbered && !strings.Contains(body, name) {
			continue
		}
		if own[name] = location(a); i == 0 {
			own[family] = location(a)
		}
		if a.IsTable() {
			if own[name+"_DB"] = b.Workspace.Databases.Location(a.Database); own[family+"_DB"] == "" {
				own[family+"_DB"] = own[name+"_DB"]
			}
		}
	}
	own[family+"N"] = strconv.Itoa(len(artifacts))
	if joined := strings.Join(all, " "); len(joined) <= maxListVariable {
		own[family+"S"] = joined
	}
}

// paste gives the text for $[INPUT] and its family. A name that was found on disk, and that could be
// read as code, is never pasted: a shell body gets the variable in its place, and any other an error.
func paste(step Step, job *steps.Job, own map[string]string, name string) (value string, ok, safe bool) {
	if !vars.IsStepVariable(name) {
		return "", false, true
	}
	value, ok = own[name]
	_, values := step.Wildcards()
	found := strings.Join(values, "")
	if strings.HasPrefix(name, "INPUT") && slices.ContainsFunc(job.Inputs, isMatch) {
		for i := range step.Inputs {
			if path := step.Inputs[i].Stored(); !isPlain(path) {
				found = path
			}
		}
	}
	switch isShell := step.Source.Kind() == "shell"; {
	case ok && (isPlain(found) || strings.HasSuffix(name, "N") || strings.HasSuffix(name, "_FILE")):
		return value, true, true
	case !ok && name != "INPUTS":
		_, declared, _ := step.Source.Var(name)
		return "", !declared && (name == "INPUT" || name == "OUTPUT"), true
	case isShell:
		return "${" + name + "}", true, true
	}
	return "", false, false
}

func isPlain(name string) bool {
	return !strings.HasPrefix(name, "-") && !strings.ContainsFunc(name, func(r rune) bool {
		return r < 0x80 && !vars.IsWordByte(byte(r)) && !strings.ContainsRune("./-+,=@%:#", r)
	})
}

// WriteList writes the file that $INPUTS_FILE names.
func WriteList(file string, inputs []steps.Artifact) error {
	var text strings.Builder
	for _, a := range inputs {
		if !a.Absent {
			text.WriteString(location(a) + "\n")
		}
	}
	return os.WriteFile(file, []byte(text.String()), 0o600)
}
