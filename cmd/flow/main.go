// Command flow runs the stale steps of a data workflow.
package main

import (
	"os"

	"example.com/flow/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
