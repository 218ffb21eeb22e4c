// Package executor decides which steps are stale, plans and runs them. It emits
// events and prints nothing. It may import dag, steps, parser and internal packages, never cli or ui.
package executor

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/flow/internal/database"
	"example.com/flow/internal/dialect"
	"example.com/flow/internal/journal"
	"example.com/flow/internal/proc"
	"example.com/flow/internal/secret"
	"example.com/flow/internal/store"
	"example.com/flow/internal/workspace"
	"example.com/flow/parser"
	"example.com/flow/steps"
)

// Config says how to read and run a workflow. The zero value is good.
type Config struct {
	// Env is the environment, as NAME=value. If nil, it is the process's own.
	Env []string
	// Vars and Base are --var and --base.
	Vars map[string]string
	Base string
	// Branch is --branch, and On is --on.
	Branch, On string
	// Jobs is how many steps may run at once. Less than 1 counts as 1.
	Jobs int
	// FailFast stops the running steps at the first failure, and starts no more.
	FailFast  bool
	StepDelay time.Duration
	// TempDir holds scratch files. By default it is in .flow/.
	TempDir string
	// AWSCredentials is Drake's properties file for s3:.
	AWSCredentials string
	// Kinds are added to the built-in kinds, and win over one of the same name.
	Kinds []steps.Kind
	// Stdin is given to steps when only one runs at a time.
	Stdin io.Reader
	// Events hears what happens, one call at a time.
	Events func(Event)
}

// Project is a parsed workflow with its stored state. Call its methods from one goroutine at a time, apart from Kill.
type Project struct {
	config    Config
	workflow  *parser.Workflow
	rules     dialect.Rules
	workspace *workspace.Workspace
	kinds     map[string]*kind
	parsed    map[*parser.Step]any
	local     *proc.Local
	cwd       string

	folder  journal.Folder
	journal *journal.Journal
	marks   journal.Marks
	lock    *journal.Lock
	// prepared says that .flow/ is ready to be written, and that a killed run has been cleared up.
	prepared bool

	emitting sync.Mutex
}

type kind struct {
	steps.Kind
	spec steps.Spec
}

// Open parses the workflow at path, which runs its $(…), and reads its state. It writes
// nothing. Here and in Project's methods a fault in the workflow or a target is a *parser.Error.
func Open(ctx context.Context, path string, config Config) (*Project, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if config.Env == nil {
		config.Env = os.Environ()
	}
	config.Jobs = max(config.Jobs, 1)
	if strings.ContainsAny(config.Branch, "/#\x00") {
		return nil, &parser.Error{Cause: "a branch's name cannot hold / or #", Fix: "use letters, digits, - and _"}
	}
	p := &Project{config: config, folder: journal.FolderOf(path)}
	p.cwd, _ = os.Getwd()

	var loading sync.WaitGroup
	var loadErr error
	loading.Go(func() { p.journal, loadErr = journal.Load(p.folder) })
	p.workflow, err = parser.Parse(path, parser.Config{Env: config.Env, Vars: config.Vars, Base: config.Base,
		Run: func(command parser.Command, stdout io.Writer) error { return p.substitute(ctx, command, stdout) }})
	if err == nil {
		err = p.equip()
	}
	if loading.Wait(); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, err
	} else if loadErr != nil {
		return nil, loadErr
	}
	return p, nil
}

// equip sets up what the steps will use, without I/O.
func (p *Project) equip() error {
	w := p.workflow
	p.rules = dialect.Of(w.Strict)
	addresses := map[string]string{}
	for _, db := range w.Databases {
		if err := database.CheckAddress(db.Address); err != nil {
			return &parser.Error{Pos: db.Pos, Cause: "database " + db.Name + ": " + err.Error()}
		}
		addresses[db.Name] = db.Address
	}
	p.local = proc.NewLocal(p.folder.Path())
	p.workspace = &workspace.Workspace{
		Dir: w.Dir, StateDir: p.folder.Path(), TempDir: p.folder.Temp(), Strict: w.Strict,
		Databases: database.NewPool(w.Dir, addresses),
		Stores:    store.NewSet(store.Config{Getenv: p.getenv, AWSCredentials: p.config.AWSCredentials}),
		Launchers: map[string]proc.Launcher{"local": p.local, "slurm": proc.NewSlurm(p.folder.Path())},
		Secrets:   secret.New(w.Secrets),
	}
	if p.config.TempDir != "" {
		p.workspace.TempDir, _ = filepath.Abs(p.config.TempDir)
	}
	if on := p.config.On; on != "" && p.workspace.Launchers[on] == nil {
		return &parser.Error{Cause: "--on " + on + ": there is no such place", Fix: "write " + p.places()}
	}
	p.kinds = map[string]*kind{}
	for _, k := range slices.Concat(steps.Builtin(p.workspace), p.config.Kinds) {
		spec := k.Spec()
		p.kinds[spec.Name] = &kind{k, spec}
	}
	if err := p.vetOptions(); err != nil {
		return err
	}
	p.parsed = map[*parser.Step]any{}
	for _, step := range w.Steps {
		if k := p.kinds[step.Kind()]; k != nil && k.spec.Parse != nil {
			var err error
			if p.parsed[step], err = k.spec.Parse(step.Options); err != nil {
				return positioned(step.Pos, err)
			}
		}
	}
	return nil
}

func (p *Project) places() string {
	return strings.Join(slices.Sorted(maps.Keys(p.workspace.Launchers)), " or ")
}

// getenv reads a variable as it stands at the last step, so that .env and the workflow can set up the stores.
func (p *Project) getenv(name string) string {
	if all := p.workflow.Steps; len(all) > 0 {
		value, _, _ := all[len(all)-1].Var(name)
		return value
	}
	return lookupEnv(p.config.Env, name)
}

func lookupEnv(env []string, name string) string {
	value, _ := (&steps.Job{Env: env}).Lookup(name)
	return value
}

// Workflow is what was parsed.
func (p *Project) Workflow() *parser.Workflow { return p.workflow }

// Workspace is for flow's own commands.
func (p *Project) Workspace() *workspace.Workspace { return p.workspace }

// Kill ends the running steps' local processes at once. Cancel the run's context first.
func (p *Project) Kill() { p.local.Kill() }

// Close lets go of databases and servers.
func (p *Project) Close() error {
	return errors.Join(p.workspace.Databases.Close(), p.workspace.Stores.Close())
}

func (p *Project) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.workflow.Dir, path)
}
