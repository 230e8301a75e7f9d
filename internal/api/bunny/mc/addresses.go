package mc

import (
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// address is a host, a port or both, as a container's settings name them. It holds no password.
type address struct {
	// where starts a sentence: "The variable DATABASE_URL".
	where string
	host  string
	port  int
}

func (a address) String() string {
	if a.port == 0 {
		return a.host
	}
	return net.JoinHostPort(a.host, strconv.Itoa(a.port))
}

func (a address) isLoopback() bool {
	ip, err := netip.ParseAddr(a.host)
	return strings.EqualFold(a.host, "localhost") || err == nil && (ip.IsLoopback() || ip.IsUnspecified())
}

// addressPatterns are the forms in which programs take an address.
var addressPatterns = sync.OnceValue(func() (p struct{ url, hostPort, option, hostName, portName, secretName *regexp.Regexp }) {
	p.url = regexp.MustCompile(`(?i)([a-z][a-z0-9+.-]*)://(?:[^/\s]*@)?([^/?#;&\s"'\\]*)`) // redis://user:password@cache:6379,other
	p.hostPort = regexp.MustCompile(`(?:^|[\s=,;(@"':])([\w.-]+):(\d{2,5})([\w.@-]?)`)     // cache:6379, user:password@tcp(db:3306)
	p.option = regexp.MustCompile(`(?i)(?:\b(?:host|server)=|(?:^|\s)(?:-h|--[\w-]*host(?:name)?)\s)([\w.-]+)`)
	p.hostName = regexp.MustCompile(`(?i)(hosts?|host_?name|addr|address|server|endpoint|upstream)$`)
	p.portName = regexp.MustCompile(`(?i)(^|[_.]|smtp|mail)port$`)
	p.secretName = regexp.MustCompile(`(?i)pass|secret|token|auth|key`)
	return p
})

// addresses lists those in a container's variables, command and arguments.
func (c ContainerRequest) addresses() (all []address) {
	add := func(where string, found ...address) {
		for _, a := range found {
			a.where = where
			all = append(all, a)
		}
	}
	values := map[string]string{}
	for _, v := range c.Variables {
		values[strings.ToUpper(v.Name)] = strings.TrimSpace(v.Value)
	}
	patterns := addressPatterns()
	for _, v := range c.Variables {
		where, value := fmt.Sprintf("The variable %.100s", v.Name), strings.TrimSpace(v.Value)
		switch port, err := strconv.Atoi(value); {
		case err == nil && patterns.portName.MatchString(v.Name):
			// The host is only for telling whether the port is on loopback. Its own variable reports it.
			if host := (address{host: values[strings.TrimSuffix(strings.ToUpper(v.Name), "PORT")+"HOST"]}); !host.isLoopback() {
				add(where, address{port: port})
			}
		case patterns.hostName.MatchString(v.Name) && !strings.ContainsAny(value, "/@="):
			add(where, slices.Concat(splitAddresses(value), addressesIn(value))...)
		case patterns.secretName.MatchString(v.Name):
			add(where, addressesInURLs(value)...)
		default:
			add(where, addressesIn(value)...)
		}
	}
	// The errors were checked when the app was stored.
	command, _ := words(c.EntryPoint.CommandArray, c.EntryPoint.Command)
	arguments, _ := words(c.EntryPoint.ArgumentsArray, c.EntryPoint.Arguments)
	add("An argument", addressesIn(strings.Join(slices.Concat(command, arguments), " "))...)
	return all
}

// addressesIn searches a text of unknown form.
func addressesIn(text string) []address {
	patterns, found := addressPatterns(), addressesInURLs(text)
	text = patterns.url.ReplaceAllString(text, " ")
	for _, match := range patterns.option.FindAllStringSubmatch(text, -1) {
		found = append(found, address{host: match[1]})
	}
	for _, match := range patterns.hostPort.FindAllStringSubmatch(text, -1) {
		// Neither user:1234@host nor an image such as postgres:16 is an address.
		if port, _ := strconv.Atoi(match[2]); match[3] == "" && (port >= 80 || strings.Contains(match[1], ".")) {
			found = append(found, address{host: match[1], port: port})
		}
	}
	return found
}

func addressesInURLs(text string) (found []address) {
	for _, match := range addressPatterns().url.FindAllStringSubmatch(text, -1) {
		for _, a := range splitAddresses(match[2]) {
			if a.port == 0 {
				a.port = map[string]int{"smtp": 25, "smtps": 465}[strings.ToLower(match[1])]
			}
			found = append(found, a)
		}
	}
	return found
}

// splitAddresses reads a list such as "db" or "one:9092, two:9092".
func splitAddresses(list string) (found []address) {
	for item := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		a := address{host: item}
		if host, port, err := net.SplitHostPort(item); err == nil {
			a.host = host
			a.port, _ = strconv.Atoi(port) // what is no number is no port
		}
		found = append(found, a)
	}
	return found
}
