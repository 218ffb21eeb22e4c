package executor

import (
	"crypto/rand"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/flow/dag"
	"example.com/flow/internal/store"
	"example.com/flow/internal/wildcard"
	"example.com/flow/parser"
	"example.com/flow/steps"
)

const (
	// maxListVariable stays under the kernel's 128 KiB for one variable.
	maxListVariable = 100 << 10
	// maxNumbered bounds the INPUTn that a body gets without mentioning them.
	maxNumbered = 1000
	// heldLocks lists the state folders of the runs that a step is part of.
	heldLocks = "FLOW_RUNNING"
)

func (g *gatherer) step() *dag.Step { return &g.plan.graph.Steps[g.Step] }

func (g *gatherer) artifacts() (inputs, outputs []steps.Artifact) {
	p, step := g.plan.project, g.step()
	globs := map[int32]string{}
	for i, edge := range step.Inputs {
		name := &step.Source.Inputs[edge.Name]
		a := g.artifact(edge.Node, name, &g.inputs[i])
		if _, known := globs[edge.Name]; name.Pattern && !known {
			if globs[edge.Name] = step.Glob(edge.Name); globs[edge.Name] != "" && name.Place == parser.Local {
				globs[edge.Name] = p.absolute(globs[edge.Name])
			}
		}
		a.Glob, a.Alias, a.Absent = globs[edge.Name], name.Alias, name.Optional && !g.inputs[i].exists && !g.inputs[i].coming
		inputs = append(inputs, a)
	}
	for i, edge := range step.Outputs {
		a := g.artifact(edge.Node, &step.Source.Outputs[edge.Name], &g.outputs[i])
		if node := &g.plan.graph.Nodes[edge.Node]; node.Unknown && !a.IsTable() {
			a.Glob, a.Path = p.absolute(node.Path), p.absolute(wildcard.Compile(node.Path, '/', nil).Folder())
		}
		outputs = append(outputs, a)
	}
	return inputs, outputs
}

func (g *gatherer) artifact(id dag.NodeID, name *parser.Name, f *fact) steps.Artifact {
	node := &g.plan.graph.Nodes[id]
	a := steps.Artifact{Name: name.Text, Path: f.path, Mainline: node.Path}
	if name.Pattern {
		a.Name = node.Path + name.Text[len(strings.TrimSuffix(name.Text, "/")):]
	}
	switch name.Place {
	case parser.Table:
		a.Database, a.Table, _ = strings.Cut(node.Path, ":")
		a.Path, a.Mainline, a.Stored = "", "", f.path[len(a.Database)+1:]
	case parser.Local:
		a.Path, a.Mainline = g.plan.project.absolute(f.path), g.plan.project.absolute(node.Path)
	case parser.Remote:
		if store.IsWeb(node.Path) {
			a.Name = store.Shown(node.Path)
		}
	}
	return a
}

// outlineJob is the job without its environment, and with its body's $[V] still in place.
func (g *gatherer) outlineJob() *steps.Job {
	p, step := g.plan.project, g.step()
	source := step.Source
	job := &steps.Job{
		Pos: source.Pos, Options: source.Options, Dir: source.Dir, Branch: p.config.Branch,
		Body: string(source.AppendBody(nil)), BodyPos: source.BodyPos(), Vars: source.Vars(),
	}
	job.Inputs, job.Outputs = g.artifacts()
	names, values := step.Wildcards()
	for i, name := range names {
		job.Vars[name] = values[i]
	}
	job.Wildcards = names
	job.Parsed = p.parsed[source]
	job.Settings = steps.Settings{
		CPUs: count(source.Options, "cpus"), On: p.place(source), Stamp: source.Options.Text("stamp"),
		Memory: source.Options.Text("memory"), Partition: source.Options.Text("partition"),
	}
	job.Settings.Timeout, _ = time.ParseDuration(source.Options.Text("timeout"))
	if on := p.place(source); on != job.Options.Text("on") && (on != "local" || job.Options.Text("on") != "") {
		job.Options = append(slices.Clip(job.Options), parser.Option{Key: "on", Value: on, Pos: source.Pos})
	}
	return job
}

// job makes the step ready to run. Unless listFile is "", $INPUTS_FILE names it, and the caller writes it.
func (g *gatherer) job() (job *steps.Job, listFile string, err error) {
	p, source := g.plan.project, g.step().Source
	job = g.outlineJob()
	own := map[string]string{}
	p.addFamily(own, "INPUT", job.Inputs, job.Body)
	p.addFamily(own, "OUTPUT", job.Outputs, job.Body)
	if _, fits := own["INPUTS"]; !fits || g.hasGlob || strings.Contains(job.Body, "INPUTS_FILE") {
		listFile = path.Join(p.workspace.TempDir, "inputs-"+rand.Text())
		own["INPUTS_FILE"] = listFile
	}
	var refused string
	job.Body, err = source.Body(func(name string) (string, bool) {
		value, ok, safe := g.paste(own, name)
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

	own[heldLocks] = strings.TrimPrefix(lookupEnv(p.config.Env, heldLocks)+"\n"+p.folder.Path(), "\n")
	own["PWD"] = job.Dir
	job.Env = make([]string, 0, len(p.config.Env)+len(job.Vars)+len(own))
	for _, entry := range p.config.Env {
		name, _, _ := strings.Cut(entry, "=")
		if _, declared := job.Vars[name]; !declared && name != heldLocks && name != "PWD" && !isStepVariable(name) {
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

// isStepVariable is true for INPUT, OUTPUT and their families.
func isStepVariable(name string) bool {
	rest, ok := strings.CutPrefix(name, "INPUT")
	if !ok {
		rest, ok = strings.CutPrefix(name, "OUTPUT")
	}
	return ok && slices.Contains([]string{"", "S", "N", "_DB", "S_FILE"}, strings.TrimLeft(rest, "0123456789"))
}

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
func (p *Project) addFamily(own map[string]string, family string, artifacts []steps.Artifact, body string) {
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
			if own[name+"_DB"] = p.workspace.Databases.Location(a.Database); own[family+"_DB"] == "" {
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
func (g *gatherer) paste(own map[string]string, name string) (value string, ok, safe bool) {
	if !isStepVariable(name) {
		return "", false, true
	}
	step := g.step()
	value, ok = own[name]
	_, values := step.Wildcards()
	found := strings.Join(values, "")
	if g.hasGlob && strings.HasPrefix(name, "INPUT") {
		for i := range g.inputs {
			if !isPlain(g.inputs[i].path) {
				found = g.inputs[i].path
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
		return r < 0x80 && !isWordByte(byte(r)) && !strings.ContainsRune("./-+,=@%:#", r)
	})
}

func writeList(file string, inputs []steps.Artifact) error {
	var text strings.Builder
	for _, a := range inputs {
		if !a.Absent {
			text.WriteString(location(a) + "\n")
		}
	}
	return os.WriteFile(file, []byte(text.String()), 0o600)
}
