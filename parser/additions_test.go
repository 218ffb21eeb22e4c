package parser_test

import (
	"slices"
	"testing"

	"example.com/flow/parser"
)

// additionExamples mean the same in both dialects.
func additionExamples() []example {
	return []example{
		{"wildcards", "clean/{name}.csv <- raw/{name}.csv", "pattern(clean/{name}.csv) <- pattern(raw/{name}.csv)"},
		{"globs", "parts/*.csv <- ?raw/**/*.csv", "pattern(parts/*.csv) <- ?pattern(raw/**/*.csv)"},
		{"quoted or substituted signs", "A='*{a}'\n<- '*', \"{a}\", $[A], $(echo *)", "<- *, {a}, *{a}, *"},
		{"literal signs in a pattern", "BASE='{d}'\n<- '*\\'*", `<- pattern(\{d\}/\*\\*)`},
		{"aliases", "a <- x=b, ?y=c, z=?d", "a <- x=b, ?y=c, ?z=d"},
		{"lists in options", `<- [key:a,b delimiter:";" quote:'"' null:"" d:,]`, `<- [key=a,b delimiter=; quote=" null= d=,]`},
		{"any input by number", "a <- b*\n  $[INPUT7] $[INPUTS_FILE] $[INPUT_DB]", "a <- pattern(b*) {<INPUT7> <INPUTS_FILE> <INPUT_DB>}"},

		{"tables", "%database wh postgres://u:p@h/d?sslmode=disable\nBASE=d\nwh:Sales.Orders <- db:X_{Name}, db:Y*Z",
			"table(wh:sales.orders) <- pattern(table(db:x_{Name})), pattern(table(db:y*z))"},

		{"defaults", "a <-\n%defaults [+checksum k:1]\nb <- [k:2]\n%defaults [j:1]\nc <-\n%defaults []\nd <-",
			"a <-\nb <- [checksum=true k=2]\nc <- [checksum=true k=1 j=1]\nd <-"},
		{"defaults under a method", "%defaults [k:1]\nm() [k:2]\n  x\na <- [method:m]", "a <- [k=2 method=m] {x}"},
		{"defaults stay in a call", "%call f\nb <-\n-- f\n%defaults [k:1]\na <-", "a <- [k=1]\nb <-"},

		{"numbers", "%for n in 9..11\n$[n] <-\n  $[n]\n%end", "9 <- {9}\n10 <- {10}\n11 <- {11}"},
		{"padded and negative numbers", "%for n in 09..10 -1..0\nx$[n] <-\n%end", "x09 <-\nx10 <-\nx-1 <-\nx0 <-"},
		{"days", "%for d in 2024-02-28..2024-03-01\n$[d] <-\n%end", "2024-02-28 <-\n2024-02-29 <-\n2024-03-01 <-"},
		{"months", "%for m in 2023-12..2024-01\n$[m] <-\n%end", "2023-12 <-\n2024-01 <-"},
		{"words", "L=\"e f\"\n%for w in a 'b c' $(echo d  d2) $[L] '1..2' ../g ; why\n$[w] <-\n%end ; done", "a <-\nb c <-\nd <-\nd2 <-\ne <-\nf <-\n1..2 <-\n/g <-"},
		{"lines of a quoted command", "%for w in \"$(cat f)\"\n$[w] <-\n%end\n-- f\na b\nc\n", "a b <-\nc <-"},
		{"range from variables", "A=1\n%for n in $[A]..2\n$[n] <-\n%end", "1 <-\n2 <-"},
		{"no values", "%for w in $[EMPTY]\n$[w] <-\n%end", ""},
		{"nested loops", "n=0\n%for n in 1 2\n%for w in a b\n$[w]$[n] <-\n%end\n%end\n$[n] <-", "a1 <-\nb1 <-\na2 <-\nb2 <-\n0 <-"},
		{"step with no outputs after a loop", "%for n in 1\na <-\n%end\n<- b", "a <-\n<- b"},
	}
}

func TestAdditions(t *testing.T) {
	checkExamples(t, "Drakefile", additionExamples())
	checkExamples(t, "Gofile", additionExamples())
}

func TestOnlyAGofileHasTablesUnasked(t *testing.T) {
	checkExamples(t, "Gofile", []example{{"table", "db:a <-", "table(db:a) <-"}})
	checkExamples(t, "Drakefile", []example{{"files", "db:a <- x:b", "db:a <- x:b"}})
}

func TestDialect(t *testing.T) {
	for _, test := range []struct {
		root, text string
		strict     bool
	}{
		{"Gofile", "", true},
		{"Gofile.example", "", true},
		{"Drakefile", "", false},
		{"workflow.d", "a <-\n%dialect flow", true},
		{"Gofile", "%dialect drake ; why", false},
		{"Drakefile", "; %dialect flow\na <-\n  %dialect flow", false},
	} {
		if got := mustParse(t, test.root, test.text).Strict; got != test.strict {
			t.Errorf("%+v: strict is %v", test, got)
		}
	}
}

func TestDescription(t *testing.T) {
	workflow := mustParse(t, "Gofile", "; Title\n\n;; One.\n; Two.\na <-\n  x\n; Three.\nb <-\n; Of A.\nA=1\nc <-")
	var got []string
	for _, step := range workflow.Steps {
		got = append(got, step.Description())
	}
	if want := []string{"One.\nTwo.", "Three.", ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDotEnv(t *testing.T) {
	const text = "TOKEN:=none\n$[TOKEN] <- $[HOME]\n-- .env\nTOKEN=secret\nHOME=below\n"
	checkExamples(t, "Gofile", []example{{"read", text, "secret <- /home/me"}})
	checkExamples(t, "Drakefile", []example{{"not read", text, "none <- /home/me"}})
	if workflow := mustParse(t, "Gofile", text); !slices.Contains(workflow.Secrets, "secret") || !slices.Contains(workflow.Files, "/w/.env") {
		t.Errorf("secrets %q, files %q", workflow.Secrets, workflow.Files)
	}
}

func TestOnlyAGofileSharesItsVariablesWithCommands(t *testing.T) {
	for root, want := range map[string]bool{"Gofile": true, "Drakefile": false} {
		p := newProject(root, "A=1\nB=$(echo)")
		if _, err := parser.Parse("/w/"+root, p.config()); err != nil || slices.Contains(p.commands[0].Env, "A=1") != want {
			t.Errorf("%s: %v, %+v", root, err, p.commands)
		}
	}
}

func TestAnchoredNamesStayWhenTheProjectMoves(t *testing.T) {
	for _, name := range mustParse(t, "Gofile", "<- a, ../b, $[BASE]/../c, /w/d, /data/e").Steps[0].Inputs {
		if name.Anchored != (name.Path == "/data/e") {
			t.Errorf("%s: anchored is %v", name.Text, name.Anchored)
		}
	}
}
