package mention

import (
	"path"
	"slices"
	"strings"
)

// namesOutput reports whether the word after flag is a file that program writes.
func namesOutput(program, flag string) bool {
	if flag != "-o" {
		return isOutputFlag(flag) || flag == "-O" && program == "wget"
	}
	switch program {
	case "unzip", "find", "join", "ssh", "sftp", "ls", "ps", "od", "cpio", "diff", "uname", "strings", "nm", "pr", "yq", "kubectl", "lsof", "mount":
		return false
	}
	return !searches(program)
}

// writer reads the operands of a common tool that writes some of them, and reports whether name is one.
func (s *shell) writer(name string, words []string) bool {
	switch name {
	case "rm", "touch", "tee", "truncate", "unlink", "shred", "sponge", "mkfifo":
		for i, word := range words {
			if i > 0 && name != "rm" && words[i-1] == "-r" {
				s.readWord(word, None)
			} else if !isFlag(word) && (i == 0 || !slices.Contains([]string{"-s", "-d", "-t"}, words[i-1]) || name == "rm") {
				s.writeWord(word)
			}
		}
	case "mkdir", "rmdir":
	case "cp", "mv", "ln", "install", "rsync", "scp":
		s.copier(name, words)
	case "sed":
		s.sed(words)
	case "dd":
		for _, word := range words {
			if target, ok := strings.CutPrefix(word, "of="); ok {
				s.writeWord(target)
			} else {
				s.use(word, s.argument)
			}
		}
	case "tar", "zip":
		s.archiver(name, words)
	default:
		return false
	}
	return true
}

func (s *shell) copier(name string, words []string) {
	var sources []string
	target := ""
	for i := 0; i < len(words); i++ {
		if folder, ok := strings.CutPrefix(words[i], "--target-directory="); ok {
			target = folder + "/"
		} else if words[i] == "-t" && name != "rsync" && i+1 < len(words) {
			i++
			target = words[i] + "/"
		} else if isFlag(words[i]) {
			s.use(words[i], s.argument)
		} else {
			sources = append(sources, words[i])
		}
	}
	// A list such as a.txt{,.bak} holds both operands.
	if len(sources) == 1 {
		sources = s.items(sources[0])
	}
	if last := len(sources) - 1; target == "" && last > 0 {
		target, sources = sources[last], sources[:last]
	}
	base := path.Base(target)
	isFolder := len(sources) > 1 || strings.HasSuffix(target, "/") || base == "." || base == ".."
	for _, source := range sources {
		s.use(source, func(file string) {
			s.readName(file, None)
			if inside := target + "/" + path.Base(file); target == "" || !s.spend(len(inside)) {
				return
			} else if _, exists := s.locate(inside); isFolder || exists {
				s.writeWord(inside)
			}
		})
	}
	if !isFolder {
		s.writeWord(target)
	}
}

func (s *shell) sed(words []string) {
	inPlace := slices.ContainsFunc(words, func(word string) bool {
		return strings.HasPrefix(word, "--in-place") || isFlag(word) && strings.HasPrefix(strings.TrimLeft(word[1:], "Ernsuz"), "i")
	})
	hasScript := false
	for i := 0; i < len(words); i++ {
		word := words[i]
		isShort := isFlag(word) && word[1] != '-' && !strings.HasPrefix(word, "-i") && i+1 < len(words)
		switch {
		case isShort && strings.HasSuffix(word, "f") || word == "--file" && i+1 < len(words):
			i++
			s.readWord(words[i], None)
			hasScript = true
		case isShort && strings.HasSuffix(word, "e"):
			i++
			hasScript = true
		case isFlag(word):
			s.use(word, s.argument)
			hasScript = hasScript || strings.HasPrefix(word, "--file=") || strings.HasPrefix(word, "--expression=")
		case !hasScript:
			hasScript = word != ""
		case inPlace:
			s.writeWord(word)
		default:
			s.readWord(word, None)
		}
	}
}

// archiver reads tar and zip, which write the archive when they pack.
func (s *shell) archiver(name string, words []string) {
	packs, isArchive := name == "zip", name == "zip"
	for i, word := range words {
		switch isLetters := name == "tar" && !strings.HasPrefix(word, "--") && (i == 0 || isFlag(word)); {
		case isLetters:
			packs, isArchive = packs || strings.ContainsAny(word, "cru"), strings.HasSuffix(word, "f")
		case name == "tar" && (word == "--create" || word == "--file"):
			packs, isArchive = packs || word == "--create", word == "--file"
		case packs && strings.HasPrefix(word, "--file="):
			s.writeWord(strings.TrimPrefix(word, "--file="))
		case packs && isArchive && !isFlag(word):
			s.writeWord(word)
			isArchive = false
		default:
			s.use(word, s.argument)
		}
	}
}
