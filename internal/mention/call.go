package mention

import "strings"

func (c call) changesFolder() bool { return c.function == "chdir" || c.function == "setwd" }

// globs is false for pathlib's method, whose pattern counts from its own folder.
func (c call) globs() bool {
	return c.function == "glob" && (c.owner == "" || c.owner == "glob" || c.owner == "Dir") ||
		c.function == "iglob" || c.function == "Sys.glob" || c.function == "globSync"
}

func (c call) runsCommand() bool {
	switch c.function {
	case "system", "popen", "Popen", "getoutput", "check_call", "check_output", "execSync", "pipe", "shell":
		return c.argument == 0
	case "run", "call", "exec":
		return c.argument == 0 && (c.owner == "subprocess" || c.owner == "child_process")
	}
	return false
}

// writes reports whether the tokens from start to end name a file that c, or a method of their own, writes or removes.
func (p *program) writes(c call, start, end int) bool {
	if p.token(end).is(".") {
		switch p.token(end + 1).text {
		case "write_text", "write_bytes", "touch", "unlink":
			return true
		case "open":
			return p.token(end+2).is("(") && p.isWriteMode(end+3)
		}
		return false
	}
	// In awk: print > "file".
	if p.language == Other && p.token(start-1).is(">") && !p.token(start-2).is("=") {
		return true
	}
	if c.function == "open" || c.function == "openSync" || c.function == "file" || c.function == "gzfile" || c.function == "new" && c.owner == "File" {
		return c.argument == 0 && p.token(end).is(",") && p.isWriteMode(end+1)
	}
	place := p.writtenArgument(c)
	switch c.keyword {
	case "":
		return place == c.argument
	case "file", "filename", "path", "con", "sink", "fname", "path_or_buf", "dst", "to", "destfile":
		return place != writesNothing
	}
	return false
}

// isWriteMode reports whether the argument at a place is a mode such as "w" or mode="ab".
func (p *program) isWriteMode(at int) bool {
	if (p.token(at).is("mode") || p.token(at).is("open")) && p.token(at+1).is("=") {
		at += 2
	}
	mode := p.token(at)
	return mode.kind >= literal && mode.text != "" && strings.Contains("wax", mode.text[:1]) && strings.Trim(mode.text[1:], "bt+x") == ""
}

const (
	writesNothing = -1
	// writesByKeyword is for a function whose file is always given by name.
	writesByKeyword = -2
)

// writtenArgument is the place, among the arguments of c, of the file that it writes.
func (p *program) writtenArgument(c call) int {
	isLibrary := c.owner == "os" || c.owner == "shutil" || c.owner == "File" || c.owner == "FileUtils" || c.owner == "IO" || c.owner == "fs"
	switch name := c.function; name {
	case "to_csv", "to_parquet", "to_json", "to_excel", "to_pickle", "to_feather", "to_html", "savefig", "savetxt", "savez", "imwrite",
		"writeFile", "writeFileSync", "appendFile", "appendFileSync", "createWriteStream", "unlinkSync", "rmSync",
		"ggsave", "png", "pdf", "svg", "jpeg", "sink", "unlink", "file.remove", "file.create":
		return 0
	case "copyFile", "copyFileSync", "renameSync", "copyfile", "urlretrieve", "saveRDS", "writeLines", "fwrite", "file.copy", "file.rename", "download.file":
		return 1
	case "cat", "capture.output", "dput":
		return writesByKeyword
	case "save":
		if c.owner == "torch" {
			return 1
		}
		return 0
	case "remove", "rm", "touch", "write", "binwrite":
		if isLibrary {
			return 0
		}
	case "copy", "copy2", "move", "rename", "replace", "cp", "mv":
		if isLibrary {
			return 1
		}
	}
	switch {
	case p.language == R && strings.HasPrefix(c.function, "write"):
		return 1
	case p.language == Python && strings.HasPrefix(c.function, "write_") && c.function != "write_text" && c.function != "write_bytes":
		return 0
	}
	return writesNothing
}
