package azure

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/workload"
)

type replicaProperties struct {
	Created        time.Time          `json:"createdTime"`
	RunningState   string             `json:"runningState"`
	Details        string             `json:"runningStateDetails,omitzero"`
	Containers     []replicaContainer `json:"containers"`
	InitContainers []replicaContainer `json:"initContainers"`
}

type replicaContainer struct {
	Name         string `json:"name"`
	ID           string `json:"containerId,omitzero"`
	Ready        bool   `json:"ready"`
	Started      bool   `json:"started"`
	Restarts     int    `json:"restartCount"`
	RunningState string `json:"runningState"`
	Details      string `json:"runningStateDetails,omitzero"`
	LogStream    string `json:"logStreamEndpoint"`
	Exec         string `json:"execEndpoint"`
}

func (live liveApp) replicas(origin string, r revision) []childResource[replicaProperties] {
	var all []childResource[replicaProperties]
	for _, pod := range live.pods(r.Name) {
		p := replicaProperties{Created: pod.Created, RunningState: "NotRunning", Details: pod.Message, InitContainers: []replicaContainer{}}
		if pod.Phase == workload.PodReady {
			p.RunningState = "Running"
		}
		name := replicaName(r.Name, pod.ID)
		id := live.Body.ID + "/revisions/" + r.Name + "/replicas/" + name
		for _, status := range pod.Containers {
			described := describeContainer(status, streamURL(origin, id+"/containers/"+status.Name))
			if slices.ContainsFunc(r.Template.InitContainers, func(declared container) bool { return declared.Name == status.Name }) {
				p.InitContainers = append(p.InitContainers, described)
			} else {
				p.Containers = append(p.Containers, described)
			}
		}
		all = append(all, childResource[replicaProperties]{id, name, appType + "/revisions/replicas", p})
	}
	return all
}

func describeContainer(c workload.ContainerStatus, streamsAt string) replicaContainer {
	ready := c.Phase == workload.ContainerReady
	out := replicaContainer{
		Name: c.Name, ID: c.RunID, Ready: ready, Started: ready || c.Phase == workload.ContainerStarted,
		Restarts: c.Restarts, RunningState: "Waiting", Details: c.Message,
		LogStream: streamsAt + "/logstream", Exec: "ws" + strings.TrimPrefix(streamsAt, "http") + "/exec",
	}
	if c.Running {
		out.RunningState = "Running"
	} else if c.Phase == workload.ContainerFinished {
		out.RunningState = "Terminated"
	}
	return out
}

func (s service) listReplicas(c echo.Context) error {
	live, r, err := s.readRevision(c)
	if err != nil {
		return err
	}
	return answerList(c, live.replicas(origin(c), *r))
}

func (s service) getReplica(c echo.Context) error {
	live, r, err := s.readRevision(c)
	if err != nil {
		return err
	}
	for _, replica := range live.replicas(origin(c), *r) {
		if strings.EqualFold(replica.Name, c.Param("replica")) {
			return c.JSON(http.StatusOK, replica)
		}
	}
	return errNoReplica(c, r.Name)
}

func errNoReplica(c echo.Context, revision string) error {
	return refuse(http.StatusNotFound, "ReplicaNotFound", "The revision %s has no replica %q.", revision, c.Param("replica"))
}
