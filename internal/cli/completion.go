package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"example.com/flow/dag"
	"example.com/flow/internal/secret"
	"example.com/flow/internal/store"
	"example.com/flow/internal/ui"
	"example.com/flow/parser"
)

// Names come from files, so no script lets its shell expand one.
const bashCompletion = `_flow() {
  local line=${COMP_LINE:0:COMP_POINT} word previous before name workflow=() i
  # A blank with a backslash before it does not end a word.
  before=${line//\\ /__} && before=${before%% *}
  word=${line:${#before}+1} before=${line:0:${#before}}
  read -a line <<<"$before"
  previous=${line[${#line[@]} - 1]}
  for i in "${!line[@]}"; do
    case ${line[i]} in -w | --workflow) workflow=(-w "${line[i + 1]}") ;; esac
  done
  COMPREPLY=()
  case $previous in
    %[2]s) return ;;
  esac
  if [[ $word == -* ]]; then
    for name in %[1]s; do [[ $name == "$word"* ]] && COMPREPLY+=("$name"); done
    return
  fi
  local signs=${word%%%%[^+^=]*}
  while IFS= read -r name; do
    printf -v name %%q "$name"
    name=$signs$name
    # bash replaces only what follows the last : or =.
    [[ $name == "$word"* ]] && i=${word%%"${word##*[:=]}"} && COMPREPLY+=("${name#"$i"}")
  done < <(flow "${workflow[@]}" --complete-targets 2>/dev/null)
}
complete -o default -F _flow flow
`

const zshCompletion = `#compdef flow
_flow_targets() {
  local -a names workflow
  [[ -n ${opt_args[-w]}${opt_args[--workflow]} ]] && workflow=(-w "${opt_args[-w]}${opt_args[--workflow]}")
  names=(${(f)"$(flow $workflow --complete-targets 2>/dev/null)"})
  compset -P '[+^=]##'
  compadd -a names || _files
}
_flow() {
  _arguments -s \
%s    '*:target:_flow_targets'
}
if [[ $funcstack[1] == _flow ]]; then _flow "$@"; else compdef _flow flow; fi
`

const fishCompletion = `function __flow_targets
    set -l words (commandline -opc)
    set -l at (contains -i -- -w $words; or contains -i -- --workflow $words)
    set -l workflow
    if test -n "$at"
        set workflow -w $words[(math $at + 1)]
    end
    set -l signs (string replace -r '[^+^=].*' '' -- (commandline -ct))
    printf '%%s\n' "$signs"(flow $workflow --complete-targets 2>/dev/null)
end
complete -c flow -a '(__flow_targets)'
complete -c flow -n 'not __fish_seen_argument -l query -l show' -f
%s`

func (a *app) completion(context.Context) error {
	var names, valued []string
	var zsh, fish strings.Builder
	new(options).flagSet().VisitAll(func(flag *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(flag)
		usage = strings.NewReplacer("'", "’", ":", ",").Replace(usage)
		spellings, zshValue := []string{"--" + flag.Name}, ""
		fmt.Fprintf(&fish, "complete -c flow -l %s -d '%s'", flag.Name, usage)
		if flag.Shorthand != "" {
			spellings = append(spellings, "-"+flag.Shorthand)
			fish.WriteString(" -s " + flag.Shorthand)
		}
		if names = append(names, spellings[0]); flag.NoOptDefVal == "" && flag.Name != "show" && flag.Name != "adopt" {
			valued, zshValue = append(valued, spellings...), ":"+strings.ToLower(value)+":_files"
			fish.WriteString(" -r -F")
		}
		fish.WriteString("\n")
		for _, spelling := range spellings {
			fmt.Fprintf(&zsh, "    '*%s[%s]%s' \\\n", spelling, usage, zshValue)
		}
	})
	switch a.argument {
	case "bash":
		fmt.Fprintf(a.console.Out, bashCompletion, strings.Join(names, " "), strings.Join(valued, " | "))
	case "zsh":
		fmt.Fprintf(a.console.Out, zshCompletion, zsh.String())
	case "fish":
		fmt.Fprintf(a.console.Out, fishCompletion, fish.String())
	default:
		return usageError("there is no completion for "+a.argument, "write bash, zsh or fish")
	}
	return nil
}

// completeTargets runs no $(…) and asks no server: pressing Tab must be safe and quick.
func (a *app) completeTargets(context.Context) error {
	w, err := a.parseQuietly()
	if err != nil {
		return err
	}
	names := map[string]bool{}
	for _, step := range w.Steps {
		for _, tag := range step.OutputTags {
			names["%"+tag] = true
		}
		if method := step.Options.Text("method"); method != "" {
			names[method+"()"] = true
		}
		for _, output := range step.Outputs {
			if !output.Pattern {
				names[output.Text] = true
			}
		}
	}
	if graph, err := dag.Build(w, localFiles(w.Dir), "", nil); err == nil {
		for _, step := range graph.Steps {
			for _, edge := range step.Outputs {
				if node := graph.Nodes[edge.Node]; step.Source.Outputs[edge.Name].Pattern && !node.Unknown {
					names[node.Path] = true
				}
			}
		}
	}
	a.console.Secrets = secret.New(w.Secrets)
	a.console.Answer(ui.Plain, "%s", strings.Join(slices.Sorted(maps.Keys(names)), "\n"))
	return nil
}

// localFiles is a dag.World of one folder, with no journal and no servers.
type localFiles string

func (dir localFiles) List(folder string, depth int) ([]string, error) {
	paths, err := store.Local{}.List(context.Background(), filepath.Join(string(dir), folder), depth)
	for i, path := range paths {
		paths[i] = strings.TrimPrefix(path, string(dir)+"/")
	}
	return paths, err
}

func (dir localFiles) Exists(_ parser.Place, path string) (bool, error) {
	_, err := os.Stat(filepath.Join(string(dir), path))
	return err == nil, nil
}

func (localFiles) Made(string) bool { return false }
