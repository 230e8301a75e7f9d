package e2e

import (
	"bufio"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// endpointRig is an app of two pods whose first endpoint the subtests replace.
type endpointRig struct {
	s   *servertest.Server
	app servertest.App
}

func TestEndpointChangesApplyAtOnceAndTouchNoPod(t *testing.T) {
	t.Parallel()
	s := servertest.Docker(t)
	app := s.Create(servertest.AppJSON([]string{web(t, s, listening(8080), servertest.Args("-https", "8443"))},
		`"regionSettings": {"requiredRegionIds": ["DE", "NY"]}`))
	app.WaitStatus("active")
	runs := func(app servertest.App) string {
		return fmt.Sprint(servertest.JSON[struct {
			Status             string
			ContainerInstances []struct{ ID, PodID string }
		}](app.Call("GET", "", "")))
	}
	before := runs(app)

	for _, test := range []struct {
		name string
		run  func(endpointRig, *testing.T)
	}{
		{"server-sent events arrive one by one", endpointRig.events},
		{"a sticky visitor stays with one pod", endpointRig.sticky},
		{"origin TLS", endpointRig.originTLS},
		{"internal IP lists each pod", endpointRig.internalIP},
		{"the zone of a deleted endpoint leads nowhere", endpointRig.deletion},
	} {
		t.Run(test.name, func(t *testing.T) {
			app := within(t, s, app)
			test.run(endpointRig{s, app}, t)
			if after := runs(app); after != before {
				t.Errorf("the app was %s and is now %s", before, after)
			}
		})
	}
}

func (r endpointRig) replaceCDN(settings string) {
	r.app.Call("PUT", "/endpoints/"+r.app.Endpoints()[0].ID, `{"displayName": "www", "cdn": {`+settings+`}}`).Want(http.StatusOK)
}

func (r endpointRig) events(t *testing.T) {
	// The second event is an hour off, so the first arrives only if nothing waits for more.
	client := http.Client{Transport: r.s.HTTP.Transport, Timeout: testkit.Timeout}
	response, err := client.Get("http://" + r.app.Endpoints()[0].PublicHost + "/events?n=2&every=1h")
	noError(t, err)
	defer response.Body.Close()
	if line, err := bufio.NewReader(response.Body).ReadString('\n'); line != "data: 1\n" {
		t.Errorf("the stream starts with %q, %v", line, err)
	}
}

func (r endpointRig) sticky(t *testing.T) {
	podsOf := func(visits int, headers ...string) []string {
		var pods []string
		for range visits {
			pods = append(pods, servertest.JSON[report](r.app.Visit("GET", "/", headers...).Want(http.StatusOK)).Hostname)
		}
		slices.Sort(pods)
		return slices.Compact(pods)
	}
	if pods := podsOf(4, "X-User", "someone"); len(pods) != 2 {
		t.Errorf("without sticky sessions a visitor met only %v", pods)
	}

	r.replaceCDN(`"portMappings": [{"containerPort": 8080}], "stickySessions": {"enabled": true, "sessionHeaders": ["X-User"], "cookieName": "session"}`)
	for header, format := range map[string]string{"X-User": "user%d", "Cookie": "theme=dark; session=%d"} {
		used := map[string]bool{}
		for visitor := range 30 {
			pods := podsOf(3, header, fmt.Sprintf(format, visitor))
			if len(pods) != 1 {
				t.Fatalf("a visitor known by %s met %v", header, pods)
			}
			used[pods[0]] = true
		}
		if len(used) != 2 {
			t.Errorf("30 visitors known by %s all went to %v", header, used)
		}
	}
}

func (r endpointRig) originTLS(t *testing.T) {
	r.replaceCDN(`"isSslEnabled": true, "portMappings": [{"containerPort": 8443}]`)
	if !servertest.JSON[struct{ TLS bool }](r.app.Visit("GET", "/").Want(http.StatusOK)).TLS {
		t.Error("the pod was not spoken to over TLS")
	}
	r.replaceCDN(`"isSslEnabled": true, "portMappings": [{"containerPort": 8080}]`)
	r.app.Visit("GET", "/").Want(http.StatusBadGateway)
	r.replaceCDN(`"portMappings": [{"containerPort": 8080}]`)
	r.app.Visit("GET", "/").Want(http.StatusOK)
}

func (r endpointRig) internalIP(t *testing.T) {
	r.app.Call("POST", "/containers/"+r.app.Endpoints()[0].ContainerID+"/endpoints",
		`{"displayName": "inside", "internalIp": {"portMappings": [{"containerPort": 8080}]}}`).Want(http.StatusCreated)
	type endpoint struct {
		InternalIPAddresses []struct{ Address, Region string }
	}
	var regions []string
	for _, listed := range servertest.JSON[struct{ Items []endpoint }](r.app.Call("GET", "/endpoints", "")).Items[1].InternalIPAddresses {
		// The pod in DE calls each address, so one call crosses to another pod.
		got := servertest.JSON[report](r.app.Visit("GET", "/fetch?url=http://"+listed.Address+":8080/", "X-Bunnysim-Region", "DE").Want(http.StatusOK))
		if region := got.Env["BUNNYNET_MC_REGION"]; region != listed.Region {
			t.Errorf("%+v leads to a pod in %s", listed, region)
		}
		regions = append(regions, listed.Region)
	}
	slices.Sort(regions)
	if diff := cmp.Diff([]string{"DE", "NY"}, regions); diff != "" {
		t.Errorf("the regions listed (-want +got):\n%s", diff)
	}
}

func (r endpointRig) deletion(t *testing.T) {
	endpoint := r.app.Endpoints()[0]
	r.app.Call("DELETE", "/endpoints/"+endpoint.ID, "").Want(http.StatusOK)
	page := servertest.NewClient(t, r.s.BaseURL).Visit("GET", endpoint.PublicHost, "/").Want(http.StatusServiceUnavailable).Body
	if !strings.Contains(page, "leads to no app") {
		t.Errorf("the error page gives no reason: %s", page)
	}
}
