package rules_test

import (
	"net/http"
	"net/netip"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn/rules"
)

func request() *rules.Request {
	const path = "/hello/world/bunny/eat/carrot.JPG"
	return &rules.Request{
		Method: "GET", Scheme: "https", Host: "cdn.test:8443", HostName: "cdn.test", Path: path, RawPath: path, Query: "user=a%20b&x=1",
		Header: http.Header{"User-Agent": {"Googlebot/2.1"}, "Cookie": {`a=1; plan="pro"x`}},
		IP:     netip.MustParseAddr("203.0.113.10"), Country: "US", State: "CA", Region: "LA", Server: "1234",
	}
}

func matches(matching rules.Matching, triggers ...rules.Trigger) bool {
	set, r := rules.Compile([]rules.Rule{{Enabled: true, TriggerMatchingType: matching, Triggers: triggers}}), request()
	return len(set.MatchAnswer(r, set.Match(r), rules.Answer{Status: 404, Header: http.Header{"X-Kind": {"page"}}})) == 1
}

func TestEachTrigger(t *testing.T) {
	for _, c := range []struct {
		kind          rules.TriggerType
		name, yes, no string
	}{
		{rules.URL, "", "https://cdn.test/hello/*", "http://*"},
		{rules.URL, "", "*/bunny/*.jpg", "*user=*"},
		{rules.URL, "", "/hello/*", "/hello"},
		{rules.URL, "", "pattern:bunny/%a+/", "pattern:^bunny"},
		{rules.RequestHeader, "user-agent", "*Googlebot*", "Googlebot"},
		{rules.RequestHeader, "Host", "cdn.test*", "other*"},
		{rules.ResponseHeader, "x-kind", "page", "file"},
		{rules.URLExtension, "", "jpg", ".jpg"},
		{rules.CountryCode, "", "us", "DE"},
		{rules.RemoteIP, "", "203.0.113.0/24", "203.0.113.1"},
		{rules.RemoteIP, "", "203.0.*", "::/0"},
		{rules.URLQueryString, "", "*x=1", "x=1"},
		{rules.RandomChance, "", "100", "0"},
		{rules.StatusCode, "", "4*", "200"},
		{rules.RequestMethod, "", "GET", "POST"},
		{rules.CookieValue, "plan", `"pro"*`, "1"},
		{rules.CountryStateCode, "", "CA", "NY"},
		{rules.OriginRetryAttemptCount, "", "0", "1"},
	} {
		for pattern, want := range map[string]bool{c.yes: true, c.no: false} {
			if matches(rules.MatchAny, rules.Trigger{Type: c.kind, Parameter1: c.name, PatternMatches: []string{pattern}}) != want {
				t.Errorf("%v %q should match: %v", c.kind, pattern, want)
			}
		}
	}
	for _, kind := range []rules.TriggerType{rules.RequestHeader, rules.ResponseHeader, rules.CookieValue, rules.OriginConnectionError} {
		if matches(rules.MatchAny, rules.Trigger{Type: kind, Parameter1: "absent", PatternMatches: []string{"*"}}) {
			t.Errorf("%v matches what is absent", kind)
		}
	}
}

func TestAnyAllAndNone(t *testing.T) {
	// The results are for any, all and none.
	for methods, want := range map[string][3]bool{"GET GET": {true, true, false}, "GET PUT": {true, false, false}, "PUT PUT": {false, false, true}} {
		patterns := strings.Fields(methods)
		trigger := func(matching rules.Matching, patterns ...string) rules.Trigger {
			return rules.Trigger{Type: rules.RequestMethod, PatternMatchingType: matching, PatternMatches: patterns}
		}
		for matching := range rules.MatchNone + 1 {
			ofPatterns, ofTriggers := matches(0, trigger(matching, patterns...)), matches(matching, trigger(0, patterns[0]), trigger(0, patterns[1]))
			if ofPatterns != want[matching] || ofTriggers != want[matching] {
				t.Errorf("%v of %s gave %v and %v", matching, methods, ofPatterns, ofTriggers)
			}
		}
	}
}

func TestLuaPatterns(t *testing.T) {
	for _, c := range [][3]string{
		{`^.*/video_chunk%-[^%-]+%-[^%-]+%.dash$`, "/live/video_chunk-us-12345.dash", "/live/video_chunk-us.dash"},
		{`a|b`, "a|b", "a"},
		{`^/(%d+)/%u%l-%.js$`, "/12/App.js", "/12/app.js"},
		{`^[%w_]+%S?$`, "a_1!", "a b"},
		{`^[]a-c-]*$`, "]b-", "d"},
		{`a$b^\d{2}`, `a$b^\d{2}`, "a$b^11"},
		{`^*a`, "*a", "a"},
		{`^a+?$`, "aa?", "aa"},
	} {
		if matches, err := rules.Lua(c[0]); err != nil || !matches(c[1]) || matches(c[2]) {
			t.Errorf("%q should match %q and not %q: %v", c[0], c[1], c[2], err)
		}
	}
	for _, bad := range []string{"[a", "a%", "(a", "%b()", "(a)%1", "[z-a]"} {
		if _, err := rules.Lua(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestVariables(t *testing.T) {
	const uri = "/hello/world/bunny/eat/carrot.JPG?user=a%20b&x=1"
	for text, want := range map[string]string{
		"https://a.test{{path}} https://a.test/{{ path }}":                                   "https://a.test" + uri + " https://a.test" + uri,
		"{{hostname}} {{query_string}} {{file_name}} {{country_code}} {{request_method}}":    "cdn.test:8443 user=a%20b&x=1 carrot.JPG US GET",
		"%{RequestHeaders.user-agent} %{RequestHeaders.Host} %{Query.user} %{Query.none}":    "Googlebot/2.1 cdn.test:8443 a b ",
		"%{Request.Method} %{Request.Path} %{Request.QueryString}":                           "GET " + uri + " user=a%20b&x=1",
		"%{Url.FileName} %{Url.Extension} %{Url.Directory} %{Url.Hostname} %{Url.Path}":      "carrot.JPG jpg /hello/world/bunny/eat/ cdn.test:8443 " + uri,
		"%{User.IP} %{User.CountryCode} %{Server.ZoneCode} %{Server.ID}":                     "203.0.113.10 US LA 1234",
		"%{Path.0} %{Path.0-2} %{Path.3-} %{Path.-3} %{Path.9}|%{Path.3-1}|%{Path.4-9}":      "hello hello/world/bunny eat/carrot.JPG?user=a%20b&x=1 hello/world/bunny ||carrot.JPG",
		"{{unknown}} %{Path.x} %{Path.-} %{open {{{request_method}}} %%{User.CountryCode}%{": "{{unknown}} %{Path.x} %{Path.-} %{open {GET} %US%{",
	} {
		if got := rules.ParseTemplate(text).Expand(request()); got != want {
			t.Errorf("%s\ngave %s\nwant %s", text, got, want)
		}
	}
}

func FuzzWildcardAgreesWithARegularExpression(f *testing.F) {
	f.Add("*a*ab", "xaab")
	f.Add("a*a", "A")
	f.Fuzz(func(t *testing.T, pattern, value string) {
		model, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.ToLower(pattern)), `\*`, ".*") + "$")
		if err == nil && rules.Wildcard(pattern)(value) != model.MatchString(strings.ToLower(value)) {
			t.Errorf("%q on %q differs from %v", pattern, value, model)
		}
	})
}

func FuzzLuaFindsAnyTextThatIsEscaped(f *testing.F) {
	f.Add(`^[%w-]+(.-)$`)
	f.Add("[^%]\\é")
	f.Fuzz(func(t *testing.T, text string) {
		if matches, err := rules.Lua(text); err == nil {
			matches(text)
		}
		escaped := regexp.MustCompile(`[[:punct:]]`).ReplaceAllString(text, "%$0")
		if matches, err := rules.Lua("^" + escaped + "$"); utf8.ValidString(text) && (err != nil || !matches(text) || matches(text+"x")) {
			t.Errorf("%q is wrong about %q: %v", escaped, text, err)
		}
	})
}

func FuzzATemplateFitsInAHeader(f *testing.F) {
	f.Add("{{path}}%{Path.1-}%{Query.a}", "/a/b", "a=%0d%0a")
	f.Add("%{Path.65535-0}{{", "", "")
	f.Fuzz(func(t *testing.T, text, path, query string) {
		r := request()
		r.Path, r.RawPath, r.Query = path, path, query
		if got := rules.ParseTemplate(text).Expand(r); strings.ContainsFunc(got, func(c rune) bool { return c < utf8.RuneSelf && unicode.IsControl(c) }) {
			t.Errorf("%q gave %q", text, got)
		}
	})
}
