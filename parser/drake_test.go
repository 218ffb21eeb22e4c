package parser_test

import (
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"example.com/flow/parser"
)

// drakeExamples mean the same in both dialects.
func drakeExamples() []example {
	return []example{
		{"empty", "", ""},
		{"step", "a, b <- c, d\n  one\n  two\n", "a, b <- c, d {one|two}"},
		{"empty lists", "a <-\n<- b\n<-\n", "a <-\n<- b\n<-"},
		{"no spaces", "a,b<-c,d[python]", "a, b <- c, d [protocol=python]"},
		{"options after the arrow", "a <-[-timecheck]", "a <- [timecheck=false]"},
		{"breaks round commas", "a,\n  b\n, c <- d\n  ,\n  e\n  body", "a, b, c <- d, e {body}"},
		{"break before the arrow", "a\n  <- b\nc\n<- d", "a <- b\nc <- d"},
		{"continued header", "a <- \\\n  b \\\n  [R]\n  body", "a <- b [protocol=R] {body}"},
		{"comments", "; one\nA=1 ; two\na <- b ; three\n  echo ; four\n; five", "a <- b {echo ; four}"},

		{"CRLF", "A=1\r\na <- b\r\n  x\r\n  $[A]\r\n\r\nc <-\r\n", "a <- b {x|1}\nc <-"},
		{"CR", "a <- b\r  x\r  y\r", "a <- b {x|y}"},
		{"byte order mark", "\ufeffa <- b", "a <- b"},
		{"UTF-16", "\xff\xfea\x00<\x00-\x00b\x00", "a <- b"},
		{"no last newline", "a <- b\n  x", "a <- b {x}"},
		{"tabs and spaces", "a <- b\n\tx\n\t  y\n  z", "a <- b {x|  y|  z}"},
		{"heredoc", "a <-\n    cat <<E\n      text\n    E", "a <- {cat <<E|  text|E}"},
		{"blank lines round a body", "a <-\n\n  x\n\n \t\nb <-", "a <- {x}\nb <-"},
		{"body variables", "A=1\na <- b\n  $[A] $A $[INPUT] $[OUTPUT0] $[INPUTS] $[INPUTN] $(pwd) $[1+2]", "a <- b {1 $A <INPUT> <OUTPUT0> <INPUTS> <INPUTN> $(pwd) $[1+2]}"},
		{"values are not read again", "A='$[B]'\na <-\n  $[A]", "a <- {$[B]}"},

		{"assigned again", "A=1\n$[A] <-\n  $[A]\nA=2$[A]\n$[A] <-\n  $[A]", "1 <- {1}\n21 <- {21}"},
		{"blanks round the sign", "A = 1\nB := 2\nmy-name=3\n$[A]$[B]$[my-name] <-", "123 <-"},
		{"set if unset or empty", "HOME:=x\nEMPTY:=y\nA=1\nA:=$(false)\n$[HOME]/$[EMPTY]$[A] <-", "/home/me/y1 <-"},
		{"the file wins", "HOME=x\n$[HOME] <-", "x <-"},
		{"string", `A="\t\"\'\\\/\$[X]\)\u00e9\ud83d\ude00 ; $[HOME] $(echo b)\n."` + "\na <-\n  $[A]", "a <- {\t\"'\\/$[X])é😀 ; /home/me b|.}"},
		{"empty string", "A=\"\"\na$[A] <-", "a <-"},
		{"literal text", "data/'my file'.csv <- '$[A], \"b\";'", "data/my file.csv <- $[A], \"b\";"},
		{"letters beyond ASCII", "größe.csv <- 数据", "größe.csv <- 数据"},

		{"command in names", "$(echo a).csv <- x/$(echo b)", "a.csv <- x/b"},
		{"command less its newlines", "A=$(cat f)\n<-\n  $[A].\n-- f\nx\ny\n\n", "<- {x|y.}"},
		{"variables in a command", "V=1\nA=$(echo $[V] \"$[V]\" '$[V]' \\$[V])\n<-\n  $[A]", `<- {1 "1" '$[V]' $[V]}`},
		{"brackets in a command", "A=$(echo \"$(x | y)\" ')' $(z\\))\n<-\n  $[A]", `<- {"$(x | y)" ')' $(z)}`},
		{"generated text", "$(cat f) ; why\n$[A] <-\n-- f\nA=1\n$(cat g)\n-- g\na <- b\n  x", "a <- b {x}\n1 <-"},

		{"tags", "%one, a, %x.y <- %two, b", "a, %one, %x.y <- b, %two"},
		{"tags named like directives", "%include <- a\n%for, b <- %end\n%end <- c\n%defaults\n  <- d", "%include <- a\nb, %for <- %end\n%end <- c\n%defaults <- d"},
		{"optional", "BASE=d\na <- ?b, ?!c", "d/a <- ?d/b, ?c"},
		{"sign from a variable", "A='?b'\nT='%t'\na <- $[A], $[T]", "a <- ?b, %t"},
		{"base", "BASE=/data\na <- !b, /c, file:d, s3://e/f\nBASE=\"\"\ng <-", "/data/a <- b, /c, d, remote(s3://e/f)\ng <-"},
		{"base with a scheme", "BASE=s3://bucket/x/\na <-\nBASE=hdfs:\n/b, c <-", "remote(s3://bucket/x/a) <-\n/b, remote(hdfs:/c) <-"},
		{"one file", "<- a//b/, x/../a/b, file:a/b, ./a/b, /w/a/b, ../w/a/b, file:///w/a/b", "<- a/b, a/b, a/b, a/b, a/b, a/b, a/b"},
		{"outside and home", "<- ../x, ., /w, ..x, /wx", "<- /x, ., ., ..x, /wx"},
		{"remote names", "<- hdfs://host:1/a//b, hdfs:///a, https://h/a//b?x=1&y=%20", "<- remote(hdfs://host:1/a/b), remote(hdfs:/a), remote(https://h/a//b?x=1&y=%20)"},

		{"options", "V=1\n<- [ruby +on -off k:v k:\"a b\" n:$[V] c:$(echo 2)]", "<- [protocol=ruby on=true off=false k=v k=a b n=1 c=2]"},
		{"options over lines", "a <- b [\n  +x\n\n  y:1\n]\n  body", "a <- b [x=true y=1] {body}"},
		{"template", "a <- b [+template]\n  x\nc <- [-template]", "c <- [template=false]"},

		{"method", "m() [python k:1 j:1]\n  x $[OUTPUT]\na <- [method:m k:2]", "a <- [protocol=python j=1 method=m k=2] {x <OUTPUT>}"},
		{"method with empty options", "m() [] ; why\n  x\na <- [method:m]\n  \n\t\nb <-", "a <- [method=m] {x}\nb <-"},
		{"method modes", "m()\n  x\na <- [method:m method-mode:append]\n  y\nb <- [method:m method-mode:replace]\n  y",
			"a <- [method=m method-mode=append] {x|y}\nb <- [method=m method-mode=replace] {y}"},
		{"method sees the step's variables", "m()\n  $[A]\na <- [method:m]\nA=1\nb <- [method:m]",
			"a <- [method=m] {variable \"A\" undefined at this point}\nb <- [method=m] {1}"},
		{"no method", "a <- [method:nil]\n  x", "a <- [method=nil] {x}"},

		{"include", "%include d/f ; why\n$[A] <- [method:m]\n-- d/f\nA=1\nm()\n  x\na <-", "a <-\n1 <- [method=m] {x}"},
		{"include twice", "A=1\n%include f\nA=2\n%include f\n-- f\n$[A] <-", "1 <-\n2 <-"},
		{"nested includes count from the top", "%include d/f\n-- d/f\n%include d/g\n-- d/g\na <-", "a <-"},
		{"call", "A=1\nm()\n  x\n%call f\nB:=3\n$[A]$[B] <- [method:m]\n-- f\nA=2\nB=2\nm()\n  y\n$[A] <- [method:m]", "2 <- [method=m] {y}\n13 <- [method=m] {x}"},
		{"call keeps BASE in", "%call f\nb <-\n-- f\nBASE=d\na <-", "d/a <-\nb <-"},
		{"context", "%context d/f\nc <- $[A]\n-- d/f\nA=$(pwd)\na <-\n%include g\n-- d/g\nb <-", "a <- @/w/d\nb <- @/w/d\nc <- d"},
	}
}

func TestDrakeLanguage(t *testing.T) {
	checkExamples(t, "Drakefile", drakeExamples())
	checkExamples(t, "Gofile", drakeExamples())
}

func TestBlankLinesDoNotEndABody(t *testing.T) {
	const text = "a <-\n  x\n\n  y"
	checkExamples(t, "Drakefile", []example{{"dropped", text, "a <- {x|y}"}})
	checkExamples(t, "Gofile", []example{{"kept", text, "a <- {x||y}"}})
}

func TestFirstVariables(t *testing.T) {
	config := newProject("Drakefile", "$[HOME] <- $[BASE]/b\nHOME=file\n$[HOME] <-").config()
	config.Vars, config.Base = map[string]string{"HOME": "flag"}, "/base"
	workflow, err := parser.Parse("/w/Drakefile", config)
	if want := "/base/flag <- /base/b\n/base/file <-"; err != nil || describe(workflow) != want {
		t.Fatalf("got %v, want %s", err, want)
	}
	step := workflow.Steps[0]
	if vars := step.Vars(); len(vars) != 2 || vars["HOME"] != "flag" {
		t.Errorf("the step's variables are %v", vars)
	}
	if _, declared, found := step.Var("EMPTY"); declared || !found {
		t.Errorf("a variable of the environment is declared: %v, found: %v", declared, found)
	}
}

func TestEachCommandRunsOnce(t *testing.T) {
	p := newProject("Drakefile", "A=$(echo 1)\nB=$(echo 1)\n$(echo a) <- $(echo b)\n$(echo C=1)\nA:=$(echo never)")
	if _, err := parser.Parse("/w/Drakefile", p.config()); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, command := range p.commands {
		got = append(got, command.Text)
	}
	if want := []string{"echo 1", "echo 1", "echo a", "echo b", "echo C=1"}; !slices.Equal(got, want) {
		t.Errorf("ran %q, want %q", got, want)
	}
}

func TestShellLoopPrintsSteps(t *testing.T) {
	config := newProject("Drakefile", `X=data
$(for n in 1 2; do
  echo "\$[X]/$n <-"
  echo '  echo $[OUTPUT]'
done)`).config()
	config.Run = func(command parser.Command, stdout io.Writer) error {
		shell := exec.Command("sh", "-c", command.Text)
		shell.Stdout = stdout
		return shell.Run()
	}
	workflow, err := parser.Parse("/w/Drakefile", config)
	if err != nil {
		t.Fatal(err)
	}
	if got := describe(workflow); got != "data/1 <- {echo <OUTPUT>}\ndata/2 <- {echo <OUTPUT>}" || workflow.Steps[1].Pos.String() != "Drakefile:2" {
		t.Errorf("got %s at %s", got, workflow.Steps[1].Pos)
	}
}

func TestWithoutARunnerCommandsPrintNothing(t *testing.T) {
	config := newProject("Gofile", "$(false)\na$(false) <- $(false)").config()
	config.Run = nil
	if workflow, err := parser.Parse("/w/Gofile", config); err != nil || describe(workflow) != "a <- ." {
		t.Errorf("got %v", err)
	}
}

func TestMethodRedefinitionWarns(t *testing.T) {
	workflow := mustParse(t, "Drakefile", "m()\n  x\na <- [method:m]\nm()\n  y\nb <- [method:m]")
	if got := strings.Join(workflow.Warnings, "\n"); got != "Drakefile:4: method redefinition ('m')" {
		t.Errorf("the warnings are %q", got)
	}
	if got := describe(workflow); got != "a <- [method=m] {x}\nb <- [method=m] {y}" {
		t.Error(got)
	}
}
