// Package dockerfile reads what a Dockerfile says of a project's files, ports and
// volumes. It judges nothing: what it cannot follow is left to Docker.
package dockerfile

import (
	"encoding/json"
	"iter"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

// Image is what the chosen stage of a Dockerfile makes.
type Image struct {
	// Copies has those of all stages.
	Copies []Copy
	// Ports are as EXPOSE has them: "80", "53/udp".
	Ports, Volumes []string
}

// Copy is one source of a COPY or ADD, or a RUN's bind mount.
type Copy struct {
	// Source is a path or a pattern in the build's context, with slashes. The whole context is ".".
	Source string
	// Target is absolute, or empty unless the files reach the image just as they are.
	Target string
	// IntoFolder says that a file keeps its name, below Target.
	IntoFolder bool
	// Used says that a later RUN may have read the files.
	Used bool
}

type stage struct {
	Image
	name string
	// workDir is empty while it is the base image's, which is not known here.
	workDir   string
	variables map[string]string
}

// Parse reads the stage named target, or else the last one. args are the build's arguments.
func Parse(text, target string, args map[string]string) Image {
	stages := []*stage{{variables: map[string]string{}}} // the first holds what comes before any FROM
	for keyword, rest := range instructions(text) {
		current := stages[len(stages)-1]
		if keyword == "FROM" {
			if target != "" && current.name == strings.ToLower(target) {
				break
			}
			stages = append(stages, from(stages, rest))
		} else {
			current.read(keyword, rest, args, stages[0].variables)
		}
	}
	image := stages[len(stages)-1].Image
	for _, earlier := range stages[:len(stages)-1] {
		for _, c := range earlier.Copies {
			if !slices.ContainsFunc(image.Copies, func(kept Copy) bool { return kept.Source == c.Source }) {
				image.Copies = append(image.Copies, Copy{Source: c.Source, Used: true})
			}
		}
	}
	return image
}

// from starts a stage, which goes on from an earlier one if it names that.
func from(stages []*stage, rest string) *stage {
	_, words := stages[0].split(strings.ToLower(rest))
	next := &stage{variables: map[string]string{}}
	if i := slices.IndexFunc(stages, func(s *stage) bool { return len(words) > 0 && s.name == words[0] }); i > 0 {
		base := stages[i]
		next.Image, next.workDir = Image{slices.Clone(base.Copies), slices.Clone(base.Ports), slices.Clone(base.Volumes)}, base.workDir
		maps.Copy(next.variables, base.variables)
	}
	if len(words) == 3 {
		next.name = words[2]
	}
	return next
}

func (s *stage) read(keyword, rest string, args, globals map[string]string) {
	flags, words := s.split(rest)
	switch keyword {
	case "ARG", "ENV":
		s.define(keyword, words, args, globals)
	case "WORKDIR":
		s.workDir = s.absolute(strings.Join(words, " "))
	case "EXPOSE":
		s.Ports = append(s.Ports, words...)
	case "VOLUME":
		s.Volumes = append(s.Volumes, words...)
	case "COPY", "ADD":
		s.copy(keyword, flags, words)
	case "RUN":
		s.run(flags, rest)
	}
}

func (s *stage) define(keyword string, words []string, args, globals map[string]string) {
	if keyword == "ENV" && len(words) > 1 && !strings.Contains(words[0], "=") {
		words = []string{words[0] + "=" + strings.Join(words[1:], " ")}
	}
	for _, word := range words {
		name, value, assigned := strings.Cut(word, "=")
		if given, ok := args[name]; ok && keyword == "ARG" {
			value, assigned = given, true
		} else if !assigned {
			value, assigned = globals[name]
		}
		if assigned {
			s.variables[name] = strings.Trim(value, `"'`)
		}
	}
}

func (s *stage) copy(keyword string, flags, words []string) {
	has := func(flag string) bool {
		return slices.ContainsFunc(flags, func(f string) bool { return strings.HasPrefix(f, flag) })
	}
	if len(words) < 2 || has("--from") {
		return
	}
	sources, target := words[:len(words)-1], words[len(words)-1]
	for _, source := range sources {
		if strings.HasPrefix(source, "<<") || strings.Contains(source, "://") || strings.HasPrefix(source, "git@") {
			continue
		}
		c := Copy{Source: inContext(source), Target: s.absolute(target)}
		c.IntoFolder = len(sources) > 1 || strings.HasSuffix(target, "/") || path.Base(target) == "." || c.Target == s.workDir
		unpacked := keyword == "ADD" && (strings.Contains(source, ".tar") || strings.HasSuffix(source, ".tgz"))
		if unpacked || has("--parents") || has("--exclude") || has("--chmod") || strings.Contains(source, "$") {
			c.Target = ""
		}
		s.Copies = append(s.Copies, c)
	}
}

func (s *stage) run(flags []string, command string) {
	if !onlyPrepares(command) {
		for i := range s.Copies {
			s.Copies[i].Used = true
		}
	}
	for _, flag := range flags {
		mount, isMount := strings.CutPrefix(flag, "--mount=")
		options := map[string]string{"type": "bind", "source": "."}
		for option := range strings.SplitSeq(mount, ",") {
			key, value, _ := strings.Cut(option, "=")
			options[strings.Replace(key, "src", "source", 1)] = value
		}
		if isMount && options["type"] == "bind" && options["from"] == "" {
			s.Copies = append(s.Copies, Copy{Source: inContext(options["source"]), Used: true})
		}
	}
}

// onlyPrepares knows the commands that make users and folders, and so make nothing of the files before them.
func onlyPrepares(command string) bool {
	harmless := []string{"adduser", "addgroup", "useradd", "groupadd", "mkdir", "chown"}
	for _, part := range strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune("&;|", r) }) {
		if words := strings.Fields(part); len(words) > 0 && !slices.Contains(harmless, words[0]) {
			return false
		}
	}
	return true
}

// inContext takes a source with an unknown variable for the whole context.
func inContext(source string) string {
	if source = path.Clean("/" + source)[1:]; source == "" || strings.Contains(source, "$") {
		return "."
	}
	return source
}

// absolute is empty for a path that cannot be known.
func (s *stage) absolute(name string) string {
	switch {
	case strings.Contains(name, "$"), !path.IsAbs(name) && s.workDir == "":
		return ""
	case path.IsAbs(name):
		return path.Clean(name)
	}
	return path.Join(s.workDir, name)
}

// split returns an instruction's flags, and its words with the known variables expanded.
func (s *stage) split(rest string) (flags, words []string) {
	for strings.HasPrefix(rest, "--") {
		flag := strings.Fields(rest)[0]
		flags, rest = append(flags, flag), strings.TrimSpace(rest[len(flag):])
	}
	if json.Unmarshal([]byte(rest), &words) != nil {
		words = strings.Fields(rest)
	}
	for i, word := range words {
		words[i] = os.Expand(strings.Trim(word, `"'`), func(expression string) string {
			name, fallback, hasFallback := strings.Cut(expression, ":-")
			if value, known := s.variables[name]; known {
				return value
			} else if hasFallback {
				return fallback
			}
			return "$" + name
		})
	}
	return flags, words
}

// instructions gives each keyword, in capitals, with the rest of its lines. It skips comments and here-documents.
func instructions(text string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		var words []string
		var delimiter string
		for line := range strings.Lines(text) {
			switch line = strings.TrimSpace(line); {
			case delimiter == line:
				delimiter = ""
				continue
			case delimiter != "", strings.HasPrefix(line, "#"):
				continue
			}
			line, continues := strings.CutSuffix(line, `\`)
			if words = append(words, strings.Fields(line)...); continues || len(words) == 0 {
				continue
			}
			if i := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "<<") }); i >= 0 {
				delimiter = strings.Trim(words[i], `<-"'`)
			}
			if !yield(strings.ToUpper(words[0]), strings.Join(words[1:], " ")) {
				return
			}
			words = nil
		}
	}
}
