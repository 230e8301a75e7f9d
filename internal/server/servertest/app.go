package servertest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// CDN is a container's member for one CDN endpoint on the test app's HTTP port.
const CDN = `"endpoints": [{"displayName": "www", "cdn": {"portMappings": [{"containerPort": 8080}]}}]`

// AppJSON returns an app of one pod in DE. Each of members, such as
// `"autoScaling": {"min": 2, "max": 2}`, adds to that or replaces a part of it.
func AppJSON(containers []string, members ...string) string {
	return object(append([]string{
		`"name": "test"`,
		`"runtimeType": "shared"`,
		`"autoScaling": {"min": 1, "max": 1}`,
		`"regionSettings": {"allowedRegionIds": ["DE"], "requiredRegionIds": ["DE"]}`,
		`"containerTemplates": [` + strings.Join(containers, ",") + `]`,
	}, members...))
}

// ContainerJSON returns a container that runs an image of Docker Hub's, with members as in AppJSON.
func ContainerJSON(name string, image workload.Image, members ...string) string {
	namespace, repository, _ := strings.Cut(strings.TrimPrefix(image.Repository, "docker.io/"), "/")
	named := fmt.Sprintf(`"name": %q, "imageRegistryId": "1155", "imageNamespace": %q, "imageName": %q, "imageTag": %q`, name, namespace, repository, image.Tag)
	return object(append([]string{named}, members...))
}

// Args is a container's member for these arguments.
func Args(args ...string) string {
	list, _ := json.Marshal(args)
	return `"entryPoint": {"argumentsArray": ` + string(list) + `}`
}

// object keeps the last of the members that have one name.
func object(members []string) string {
	var merged map[string]json.RawMessage
	if err := json.Unmarshal([]byte("{"+strings.Join(members, ",")+"}"), &merged); err != nil {
		panic(fmt.Sprintf("a test wrote bad JSON: %v in %s", err, members))
	}
	text, _ := json.Marshal(merged)
	return string(text)
}

// App is a Magic Containers app on a server.
type App struct {
	ID     string
	client Client
}

// Create creates an app.
func (c Client) Create(body string) App {
	c.t.Helper()
	return c.App(JSON[struct{ ID string }](c.Call(http.MethodPost, "/mc/apps", body).Want(http.StatusCreated)).ID)
}

// App returns the app of this ID.
func (c Client) App(id string) App { return App{ID: id, client: c} }

// Call sends a request to a path below the app's own.
func (a App) Call(method, path, body string) Answer {
	a.client.t.Helper()
	return a.client.Call(method, "/mc/apps/"+a.ID+path, body)
}

// Endpoint is a part of an endpoint as it is read.
type Endpoint struct{ ID, DisplayName, PublicHost, PullZoneID, ContainerID string }

// Endpoints lists the app's endpoints.
func (a App) Endpoints() []Endpoint {
	a.client.t.Helper()
	return JSON[struct{ Items []Endpoint }](a.Call(http.MethodGet, "/endpoints", "").Want(http.StatusOK)).Items
}

// Visit sends a request to the app's first endpoint.
func (a App) Visit(method, path string, headers ...string) Answer {
	a.client.t.Helper()
	return a.client.Visit(method, a.Endpoints()[0].PublicHost, path, headers...)
}

// Overview is a part of an app's overview.
type Overview struct {
	Status  string
	Regions []struct {
		Region string
		Pods   []Pod
	}
}

// Pod is a part of a pod in an overview.
type Pod struct {
	Name, Status, Message string
	Containers            []Container
}

// Container is a part of a container in an overview.
type Container struct {
	ID, Name, Status, Reason, Message, ImageDisplay string
	NumberOfRestarts                                int
	ExitCode                                        *int
}

// Pods lists the pods of all regions.
func (o Overview) Pods() (pods []Pod) {
	for _, region := range o.Regions {
		pods = append(pods, region.Pods...)
	}
	return pods
}

// Overview reads the app's overview.
func (a App) Overview() Overview {
	a.client.t.Helper()
	return JSON[Overview](a.Call(http.MethodGet, "/overview", "").Want(http.StatusOK))
}

// Wait waits until the app's overview meets a condition, and returns it.
func (a App) Wait(what string, condition func(Overview) bool) (last Overview) {
	a.client.t.Helper()
	if !testkit.Poll(func() bool { last = a.Overview(); return condition(last) }) {
		a.client.t.Fatalf("waited %v for %s; the overview is %+v", testkit.Timeout, what, last)
	}
	return last
}

// WaitStatus waits until the app has a status.
func (a App) WaitStatus(status string) Overview {
	a.client.t.Helper()
	return a.Wait("the app to be "+status, func(o Overview) bool { return o.Status == status })
}
