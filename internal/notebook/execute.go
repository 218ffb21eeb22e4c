package notebook

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

//go:embed execute.py
var executeConfig string

// Scratch is a folder in which nbconvert works on one notebook.
type Scratch string

func (s Scratch) path(name string) string { return filepath.Join(string(s), name) }

func (s Scratch) save(n *Notebook) (path string, err error) {
	file, err := os.Create(s.path("in.ipynb"))
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	return file.Name(), n.Write(file)
}

// arguments has nbconvert read the file at path, which it would take for a glob, and write into s.
func (s Scratch) arguments(path string) []string {
	literal := strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(path)
	return []string{literal, "--log-level=WARN", "--output-dir=" + string(s)}
}

// Nbconvert runs Jupyter's nbconvert with args.
type Nbconvert func(args ...string) error

// Execute runs all of n's cells, in the kernel that n names unless another is given. A failure names the cell.
func (s Scratch) Execute(n *Notebook, kernel string, nbconvert Nbconvert) (*Notebook, error) {
	in, err := s.save(n)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(s.path("execute.py"), []byte(executeConfig), 0o600); err != nil {
		return nil, err
	}
	args := append(s.arguments(in), "--config="+s.path("execute.py"), "--to=notebook", "--output=out")
	if kernel != "" {
		args = append(args, "--ExecutePreprocessor.kernel_name="+kernel)
	}
	if err := nbconvert(args...); err != nil {
		return nil, s.explain(n, err)
	}
	file, err := os.Open(s.path("out.ipynb"))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return Read(file)
}

func (s Scratch) explain(n *Notebook, err error) error {
	var failure struct {
		Cell  int
		Cause string
	}
	data, _ := os.ReadFile(s.path("failure.json"))
	if json.Unmarshal(data, &failure) != nil {
		return err
	}
	cause, _, _ := strings.Cut(failure.Cause, "\n")
	if failure.Cell < 0 {
		return fmt.Errorf("the kernel did not start: %s; choose one of `jupyter kernelspec list` with kernel:NAME", cause)
	}
	return fmt.Errorf("%s failed: %s", n.Describe(failure.Cell), cause)
}

// HTML renders an executed notebook as a page, with or without its code.
func (s Scratch) HTML(n *Notebook, title string, withCode bool, nbconvert Nbconvert) ([]byte, error) {
	in, err := s.save(n)
	if err != nil {
		return nil, err
	}
	// nbconvert takes the page's title from the name of the file.
	named := s.path(title + ".ipynb")
	if err := os.Rename(in, named); err != nil {
		return nil, err
	}
	args := append(s.arguments(named), "--to=html")
	if !withCode {
		args = append(args, "--no-input", "--TagRemovePreprocessor.remove_cell_tags="+injectedTag)
	}
	if err := nbconvert(args...); err != nil {
		return nil, err
	}
	return os.ReadFile(s.path(title + ".html"))
}
