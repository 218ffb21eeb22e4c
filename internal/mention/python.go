package mention

import (
	"path"
	"slices"
	"strings"
)

// mostFolders bounds a search path.
const mostFolders = 64

// modulePath is where Python looks for a module.
type modulePath struct {
	// folders is sys.path, as far as the text shows it, and search is the same as one text.
	folders []string
	search  string
	// guesses are tried for what folders lack. They stand for the folder of a main script
	// that is not known, and for a project that is installed in place.
	guesses []string
	// inPackage says that the first folder is a package's, which is on sys.path only if the script is the main one.
	inPackage bool
	tried     map[string]bool
}

// pythonPath is the search path of a Python that starts here, with first before PYTHONPATH.
func (f *finder) pythonPath(first string) string {
	more, _ := f.variable("PYTHONPATH")
	if more == "" {
		return first
	}
	folders := []string{first}
	for folder := range strings.SplitSeq(flatten(more), ":") {
		if (folder == "" || isName(folder)) && len(folders) < mostFolders {
			whole := absolute(f.dir, folder)
			if !isUnder(whole+"/", f.source.Root) {
				if !strings.Contains(folder, "..") {
					continue
				} else if !slices.Contains(f.reached, whole) {
					f.reached = append(f.reached, whole)
				}
			}
			folders = append(folders, whole)
		}
	}
	return strings.Join(folders, ":")
}

func (f *finder) newModulePath(script, search string) modulePath {
	m := modulePath{search: search, tried: map[string]bool{}}
	home := f.dir
	if script != "" {
		home = path.Dir(script)
		m.inPackage = search == "" && f.isFile(path.Join(home, "__init__.py"))
		for folder := home; strings.HasPrefix(folder, f.dir+"/"); {
			folder = path.Dir(folder)
			m.guesses = append(m.guesses, folder)
		}
	}
	if search == "" {
		m.search = f.pythonPath(home)
	}
	m.folders = splitSearch(m.search)
	for _, folder := range [...]string{home, f.dir, path.Join(f.dir, "src")} {
		if !slices.Contains(m.folders, folder) && !slices.Contains(m.guesses, folder) {
			m.guesses = append(m.guesses, folder)
		}
	}
	return m
}

// splitSearch splits before each absolute path, so that a folder's name may hold a colon.
func splitSearch(search string) []string {
	folders := strings.Split(search, ":/")
	for i := 1; i < len(folders); i++ {
		folders[i] = "/" + folders[i]
	}
	return folders
}

func (m *modulePath) add(folder string, first bool) {
	m.folders = slices.DeleteFunc(m.folders, func(other string) bool { return first && other == folder })
	switch {
	case len(m.folders) >= mostFolders || slices.Contains(m.folders, folder):
		return
	case first:
		m.folders = slices.Insert(m.folders, 0, folder)
	default:
		m.folders = append(m.folders, folder)
	}
	m.search = strings.Join(m.folders, ":")
	clear(m.tried)
}

// runModule notes what "python -m name" loads.
func (f *finder) runModule(name string) {
	m := f.newModulePath("", "")
	f.importModule(&m, name+".__main__")
}

// importModule notes the files that importing a dotted name loads.
func (f *finder) importModule(m *modulePath, name string) {
	if m.tried[name] || !isName(name) || strings.Contains(name, "/") {
		return
	}
	m.tried[name] = true
	for i, folder := range slices.Concat(m.folders, m.guesses) {
		if f.loadModule(folder, name, m.search) && (i > 0 || !m.inPackage) {
			return
		}
	}
}

// loadModule notes each package on the way to a dotted name in folder, and the module at its end. It reports whether there was any.
func (f *finder) loadModule(folder, name, search string) (found bool) {
	parts := 0
	for part := range strings.SplitSeq(name, ".") {
		if parts++; part == "" || parts > deepest {
			break
		}
		// A folder with no __init__.py is a package too.
		if folder = path.Join(folder, part); f.addImport(folder+"/__init__.py", Python, search) {
			found = true
		} else if f.addImport(folder+".py", Python, search) {
			return true
		}
	}
	return found
}

// importName imports a name that may start with dots, which count from the script's package.
func (p *program) importName(name string) {
	rest := strings.TrimLeft(name, ".")
	if rest == name {
		p.importModule(&p.modules, name)
	} else if isName(name) {
		folder := path.Join(p.home(), strings.Repeat("../", len(name)-len(rest)-1))
		p.addImport(path.Join(folder, "__init__.py"), Python, p.modules.search)
		p.loadModule(folder, rest, p.modules.search)
	}
}

// pythonImport reads a statement that starts with import or from, and gives the place after it.
func (p *program) pythonImport(start int) int {
	at, prefix := start+1, ""
	if p.tokens[start].is("from") {
		if prefix, at = p.dottedName(at); prefix == "" || !p.token(at).is("import") {
			return max(start+1, at-1)
		}
		p.importName(prefix)
		if at++; !strings.HasSuffix(prefix, ".") {
			prefix += "."
		}
	}
	for inBrackets := false; ; {
		switch t := p.token(at); {
		case t.is("(") || t.is(",") || t.is("\n") && inBrackets:
			inBrackets = inBrackets || t.is("(")
			at++
		case t.is(")") && inBrackets:
			return at + 1
		case t.is("as"):
			at += 2
		case t.kind != nameToken || t.is("import"):
			return at
		default:
			var name string
			if name, at = p.dottedName(at); len(prefix) < longestFolder {
				p.importName(prefix + name)
			}
		}
	}
}

func (p *program) dottedName(at int) (string, int) {
	var name joiner
	for afterName := false; ; at++ {
		t := p.token(at)
		if !t.is(".") && (t.kind != nameToken || afterName || t.is("import")) {
			return name.text(), at
		}
		name.add(t.text)
		afterName = t.kind == nameToken
	}
}

// exportedModules reads a package's __all__, whose modules "from package import *" loads.
func (p *program) exportedModules(at int) {
	if path.Base(p.file) != "__init__.py" {
		return
	}
	for at++; p.token(at).kind == literal || p.token(at).is(",") || p.token(at).is("\n"); at++ {
		if t := p.token(at); t.kind == literal && t.text == identifier(t.text) {
			p.importName("." + t.text)
		}
	}
}

func (p *program) pythonCall(c call, value string, start int) bool {
	switch {
	case !isName(value):
		return false
	case c.owner == "path" && (c.function == "insert" || c.function == "append"), c.function == "addsitedir", p.extendsPath(start):
		if len(value) < longestFolder {
			p.modules.add(absolute(p.dir, value), c.function == "insert")
		}
	case c.argument == 0 && (c.function == "import_module" || c.function == "__import__" || c.function == "run_module"):
		p.importName(value)
	case c.function == "run_path", c.function == "spec_from_file_location" && c.argument == 1,
		c.function == "open" && len(p.calls) > 1 && p.calls[len(p.calls)-2].function == "exec":
		p.addImport(absolute(p.dir, value), Python, p.modules.search)
	default:
		return false
	}
	return true
}

// extendsPath reports whether the value at start is the first in a list that is added to sys.path.
func (p *program) extendsPath(start int) bool {
	if !p.token(start - 1).is("[") {
		return false
	}
	for at := start - 2; at > start-10 && !p.token(at).is("\n"); at-- {
		if p.token(at).is("path") && p.token(at-2).is("sys") {
			return true
		}
	}
	return false
}
