package azcli

import (
	"regexp"
	"slices"
	"strings"
)

const resourceManager = "https://management.azure.com/"

// localArgs replaces the commands that name a real login or cloud. Their credentials go nowhere.
func localArgs(args []string) []string {
	words := commandOf(args)
	switch {
	case slices.Contains(args, "--help"), slices.Contains(args, "-h"):
		return args
	case words == "login":
		// This prints what a login does.
		list := []string{"account", "list"}
		for _, name := range []string{"--output", "-o", "--query"} {
			for _, value := range valuesOf(args, name) {
				list = append(list, name+"="+value)
			}
		}
		return list
	case words == "cloud set":
		return []string{"cloud", "show", "--output=none"}
	case words == "rest":
		return withLocalURL(args)
	}
	return args
}

// withLocalURL leaves only the path of a URL of the real Resource Manager. az then takes it for one of its own cloud.
func withLocalURL(args []string) []string {
	local := slices.Clone(args)
	for i, arg := range args {
		for _, flag := range []string{"--url", "--uri", "-u"} {
			if path, found := strings.CutPrefix(arg, flag+"="+resourceManager); found {
				local[i] = flag + "=/" + path
			} else if path, found := strings.CutPrefix(arg, resourceManager); found && i > 0 && args[i-1] == flag {
				local[i] = "/" + path
			}
		}
	}
	return local
}

// commandOf returns the words before the first flag. az takes its flags for logging out first, wherever they stand.
func commandOf(args []string) string {
	words := slices.DeleteFunc(slices.Clone(args), func(arg string) bool {
		return slices.Contains([]string{"--debug", "--verbose", "--only-show-errors"}, arg)
	})
	if i := slices.IndexFunc(words, func(arg string) bool { return strings.HasPrefix(arg, "-") }); i >= 0 {
		words = words[:i]
	}
	return strings.ToLower(strings.Join(words, " "))
}

// valuesOf returns the values of a flag, written after a space or an equals sign.
func valuesOf(args []string, name string) (values []string) {
	for i, arg := range args {
		if value, found := strings.CutPrefix(arg, name+"="); found {
			values = append(values, value)
		} else if arg == name && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
			values = append(values, args[i+1])
		}
	}
	return values
}

// subscriptionsIn returns the IDs and names of the subscriptions that a command names. az refuses one that its login did not list.
func subscriptionsIn(args []string) (named []string) {
	flags := []string{"--subscription"}
	if words := commandOf(args); words == "account set" || words == "account show" {
		flags = append(flags, "-s", "--name", "-n")
	}
	for _, flag := range flags {
		named = append(named, valuesOf(args, flag)...)
	}
	inID := regexp.MustCompile(`(?i)/subscriptions/([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})`)
	for _, match := range inID.FindAllStringSubmatch(strings.Join(args, " "), -1) {
		named = append(named, match[1])
	}
	return slices.DeleteFunc(named, func(name string) bool { return name == "" })
}
