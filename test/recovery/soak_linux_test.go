package recovery

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// killsBetweenRests is how often the soak lets all settle, and checks what only then must hold.
const killsBetweenRests = 25

// TestSoak kills a server at random moments, among writes, rollouts of an app with a
// volume, a full disk and lost replies of Docker. `make soak` runs a long one.
func TestSoak(t *testing.T) {
	testimage.Require(t)
	testkit.OnSmallDisk(t, "64m", func(disk testkit.Disk) {
		kills, seed := numberIn(t, "SOAK_KILLS", "10"), numberIn(t, "SOAK_SEED", "1")
		s := newSoak(t, disk, uint64(seed))
		for kill := 1; kill <= kills && !t.Failed(); kill++ {
			s.round(kill)
			if kill%killsBetweenRests == 0 || kill == kills {
				s.rest()
			}
		}
		if s.docker.dropped.Load() == 0 || s.tally["answered writes"] == 0 || len(s.notes) == 0 {
			t.Error("the soak has put too little to the test")
		}
		t.Logf("seed %d, %d kills: %v, %d lost replies", seed, kills, s.tally, s.docker.dropped.Load())
	})
}

func numberIn(t *testing.T, variable, otherwise string) int {
	return testkit.Value(strconv.Atoi(cmp.Or(os.Getenv(variable), otherwise)))(t)
}

// soak is a server, and what its answers have promised.
type soak struct {
	*instance
	disk   testkit.Disk
	docker *faultyEngine
	random *rand.Rand
	tally  map[string]int

	// keeper is only ever renamed, so its processes must never change.
	keeper          string
	keeperProcesses []string
	// names are those that the keeper may have: a write that a kill cut off may or may not be there.
	names []string

	// roller has a volume, and is rolled out again and again.
	roller, rollerHost, rollerVersion string
	notes                             []string

	// brief is an app with a volume that comes and goes. It is empty while there is none.
	brief string
}

func newSoak(t *testing.T, disk testkit.Disk, seed uint64) *soak {
	s := &soak{disk: disk, docker: newFaultyEngine(t), random: rand.New(rand.NewPCG(seed, 28669)), tally: map[string]int{}, names: []string{"test"}}
	s.instance = newInstanceIn(t, filepath.Join(disk.Dir, "data"), "DOCKER_HOST="+s.docker.host)
	s.keeper, s.roller = s.deployKeeper(), s.deployKeeper()
	s.keeperProcesses, s.rollerHost = s.processes(s.keeper), s.App(s.roller).Endpoints()[0].PublicHost
	s.rest()
	return s
}

func (s *soak) oneIn(n int, what string) bool {
	chosen := s.random.IntN(n) == 0
	if chosen {
		s.tally[what]++
	}
	return chosen
}

// round ends with a kill and a start, both perhaps on a full disk.
func (s *soak) round(kill int) {
	s.docker.dropReplies(s.oneIn(3, "rounds with lost replies"))
	if s.oneIn(4, "rollouts") {
		s.rollOut(fmt.Sprint("v", kill))
	}
	if s.oneIn(4, "apps made or deleted") {
		s.makeOrDeleteBrief()
	}
	if s.oneIn(3, "rounds on a full disk") {
		s.disk.Fill()
		defer s.disk.Free()
		// A record this large outgrows the file's free pages.
		s.rollOut(fmt.Sprint("large", kill), fmt.Sprintf(`"environmentVariables": [%s]`, largeVariables(kill)))
	}

	process := s.Cmd.Process
	time.AfterFunc(time.Duration(s.random.IntN(1000))*time.Millisecond, func() { _ = process.Kill() })
	for i := 0; s.renameKeeper(fmt.Sprint("name-", kill, "-", i)); i++ {
		if i < 5 {
			s.leaveNote(fmt.Sprint("note-", kill, "-", i))
		}
		time.Sleep(20 * time.Millisecond)
	}
	s.kill()
	s.wantOneWriterOfEachVolume()
	s.start()
	s.wantAnsweredWrites(kill)
}

// largeVariables come to 60 kB.
func largeVariables(kill int) string {
	variables := make([]string, 20)
	for i := range variables {
		variables[i] = fmt.Sprintf(`{"name": "V%d_%d", "value": %q}`, kill, i, strings.Repeat("x", 3000))
	}
	return strings.Join(variables, ",")
}

// rollOut may be refused for a full disk, and must then have no effect.
func (s *soak) rollOut(version string, members ...string) {
	body := servertest.AppJSON(web(s.t, append(members, mount, servertest.Args("-version", version))...), volume)
	if answer := s.App(s.roller).Call("PUT", "", body); strings.Contains(answer.Body, "no space left") {
		s.tally["refused writes"]++
	} else {
		answer.Want(http.StatusOK)
		s.rollerVersion = version
	}
}

func (s *soak) makeOrDeleteBrief() {
	if s.brief == "" {
		s.brief = s.Create(servertest.AppJSON(web(s.t, mount), volume)).ID
		return
	}
	s.App(s.brief).Call("DELETE", "", "").Want(http.StatusOK)
	s.brief = ""
}

// renameKeeper reports whether the server still answers.
func (s *soak) renameKeeper(name string) bool {
	switch status, body := s.try(http.MethodPatch, "", "/mc/apps/"+s.keeper, fmt.Sprintf(`{"name": %q}`, name)); {
	case status == 0:
		s.names = append(s.names, name)
		return false
	case status == http.StatusOK:
		s.names = []string{name}
		s.tally["answered writes"]++
	case strings.Contains(body, "no space left"):
		s.tally["refused writes"]++
	default:
		s.t.Fatalf("a write was answered with %d %s", status, body)
	}
	return true
}

// leaveNote has the roller write to its volume, if it has a pod just now.
func (s *soak) leaveNote(note string) {
	if status, _ := s.try(http.MethodPost, s.rollerHost, "/control?write=/data/"+note+"="+note, ""); status == http.StatusNoContent {
		s.notes = append(s.notes, note)
		s.tally["notes in a volume"]++
	}
}

// try returns a status of 0 for a request that got no answer.
func (s *soak) try(method, host, path, body string) (status int, answer string) {
	request := testkit.Value(http.NewRequestWithContext(s.t.Context(), method, s.BaseURL+path, strings.NewReader(body)))(s.t)
	request.Host = host
	request.Header.Set("AccessKey", s.Key)
	request.Header.Set("Content-Type", "application/json")
	response, err := s.HTTP.Do(request)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, ""
	}
	return response.StatusCode, string(text)
}

func (s *soak) wantAnsweredWrites(kill int) {
	name := servertest.JSON[struct{ Name string }](s.App(s.keeper).Call("GET", "", "").Want(http.StatusOK)).Name
	if !slices.Contains(s.names, name) {
		s.t.Errorf("kill %d: the app is called %s, want one of %q", kill, name, s.names)
	}
	s.names = []string{name}
	if got, want := slices.Sorted(slices.Values(s.appIDs())), s.apps(); !slices.Equal(got, want) {
		s.t.Errorf("kill %d: the apps are %v, want %v", kill, got, want)
	}
}

func (s *soak) apps() []string {
	return slices.Sorted(strings.FieldsSeq(s.keeper + " " + s.roller + " " + s.brief))
}

func (s *soak) wantOneWriterOfEachVolume() {
	writers := map[string]string{}
	for _, c := range s.objects("bunnysim.role=app").Containers {
		for _, mount := range c.Mounts {
			if c.State != "running" || mount.Destination != "/data" {
				continue
			}
			if other := writers[mount.Name]; other != "" {
				s.t.Errorf("both %s and %s run with the volume %s", other, c.Names[0], mount.Name)
			}
			writers[mount.Name] = c.Names[0]
		}
	}
}

// rest waits until Docker holds just what the apps need, each of which has one volume.
func (s *soak) rest() {
	s.docker.dropReplies(true)
	s.rollOut(fmt.Sprint("rest", len(s.notes)))
	s.converge(len(s.apps()))
	s.wantProcesses(s.keeper, s.keeperProcesses)
	for _, app := range []string{s.keeper, s.roller} {
		s.wantRestarts(app, 0)
		s.wantNote(app)
	}
	if got := s.version(s.roller); got != s.rollerVersion {
		s.t.Errorf("version %s runs, want %s", got, s.rollerVersion)
	}
	s.leaveNote(fmt.Sprint("note-", len(s.notes)))
	for _, note := range s.notes {
		if got := s.Visit("GET", s.rollerHost, "/files/data/"+note).Body; got != note {
			s.t.Fatalf("the volume's %s holds %q", note, got)
		}
	}
}

// dropReplies starts afresh with the changes that drops picks, or ends that.
func (f *faultyEngine) dropReplies(drop bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	clear(f.changes)
	f.dropping.Store(drop)
}
