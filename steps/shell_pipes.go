package steps

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// A guard is a subshell round a stage of a pipeline, whose EXIT trap turns the stage's status into 0 if it was cut
// short. "stage || forgive" would be simpler, but switches errexit off inside the stage.
const (
	// The write end of a pipe selects as readable once it has no reader. Where that is not so, the status alone counts.
	readerGone = `_flow_unread() { [[ $OSTYPE != linux* ]] || read -t 0 <&1; }; `

	signalGuard      = `_flow_cut() { [[ $1 == 141 ]] && _flow_unread && exit 0; exit $1; }; `
	openSignalGuard  = `{ trap '_flow_cut $?' EXIT; ( `
	closeSignalGuard = ` ); } `

	// Python, node, R, curl and xargs outlive SIGPIPE and exit as for any other fault, so only their complaint tells
	// the two apart. Python may add that complaint after a real exception, which then still counts.
	complaintGuard = `_flow_complained() { set +e; local s=$1 said=$(tail -c 8000 "$_flow_said"); rm -f "$_flow_said"; ` +
		`[[ $s != 0 ]] && _flow_unread && ` +
		`grep -Eiq 'broken ?pipe|EPIPE|SIGPIPE|signal 13|curl: \(23\)' <<<"$said" && ` +
		`! grep -E '^[[:alnum:]_.]+(Error|Exception)(:|$)' <<<"$said" | grep -Eiv 'broken ?pipe|EPIPE' >/dev/null && exit 0; _flow_cut $s; }; `
	openComplaintGuard  = `{ _flow_said=$0.${BASHPID-$RANDOM}; trap '_flow_complained ${PIPESTATUS[0]}' EXIT; exec 19>&1; ( `
	closeComplaintGuard = ` ) 2>&1 >&19 19>&- | tee "$_flow_said" >&2 19>&-; } `
)

// guardProducers guards each stage of a pipeline that a later one may cut short.
func guardProducers(file *syntax.File, r *rewrite) {
	functions := map[string]bool{}
	for node := range syntax.Preorder(file) {
		if function, ok := node.(*syntax.FuncDecl); ok && function.Name != nil {
			functions[function.Name.Value] = true
		}
	}
	tool := func(stage *syntax.Stmt) string {
		if program := programOf(stage); !functions[program] {
			return program
		}
		return ""
	}
	seen := map[*syntax.BinaryCmd]bool{}
	for node := range syntax.Preorder(file) {
		// A pipeline nests to the left, so this walks its stages from the last to the first.
		mayBeCut := false
		for pipe := asPipe(node); pipe != nil && !seen[pipe]; pipe = asPipe(pipe.X.Cmd) {
			seen[pipe] = true
			stage := pipe.X
			if earlier := asPipe(stage.Cmd); earlier != nil {
				stage = earlier.Y
			}
			mayBeCut = mayBeCut || !readsToTheEnd(tool(pipe.Y))
			if !mayBeCut || tool(stage) == "tee" && writesOutput(stage) {
				continue
			}
			r.declare(readerGone)
			r.declare(signalGuard)
			if pipe.Op == syntax.PipeAll || diesOfBrokenPipe(tool(stage)) {
				r.insertFirst(startOf(stage), openSignalGuard)
				r.insert(pipe.OpPos, closeSignalGuard)
			} else {
				r.declare(complaintGuard)
				r.insertFirst(startOf(stage), openComplaintGuard)
				r.insert(pipe.OpPos, closeComplaintGuard)
			}
		}
	}
}

// startOf leaves out a "!", which belongs to the whole pipeline.
func startOf(stage *syntax.Stmt) syntax.Pos {
	if stage.Cmd == nil || len(stage.Redirs) > 0 && stage.Cmd.Pos().After(stage.Redirs[0].Pos()) {
		return stage.Redirs[0].Pos()
	}
	return stage.Cmd.Pos()
}

func asPipe(node syntax.Node) *syntax.BinaryCmd {
	if binary, ok := node.(*syntax.BinaryCmd); ok && (binary.Op == syntax.Pipe || binary.Op == syntax.PipeAll) {
		return binary
	}
	return nil
}

// readsToTheEnd lists common readers that never leave early and succeed. Their pipelines run as written.
func readsToTheEnd(program string) bool {
	return slices.Contains([]string{"bzip2", "cut", "gzip", "sort", "tail", "tee", "tr", "uniq", "wc", "xz", "zstd"}, program)
}

func diesOfBrokenPipe(program string) bool {
	return program == "echo" || program == "printf" || isPlainTool(program)
}

// writesOutput finds "tee $OUTPUT | head", where forgiving the cut would pass half an output for a whole one.
func writesOutput(stage *syntax.Stmt) bool {
	for node := range syntax.Preorder(stage) {
		if variable, ok := node.(*syntax.ParamExp); ok && variable.Param != nil && inFamily(variable.Param.Value, "OUTPUT") {
			return true
		}
	}
	return false
}
