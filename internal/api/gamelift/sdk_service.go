package gamelift

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/podnet"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	// sdkPath starts the WebSocket's path on the server's own ports, where an account's name follows it.
	// Faults know a message by it and the Action.
	sdkPath = "/gamelift-sdk/"

	maxFrameBytes  = 256 << 10
	maxProcessName = 256
	// maxAnywhereProcesses is bunnysim's limit for one fleet.
	maxAnywhereProcesses = 256
)

// mountSDK serves the server SDK's WebSocket to pods, and to registered computes on the server's own ports.
func (h *handlers) mountSDK(server *api.Server) {
	service := api.Service{
		Account: func(r *http.Request) string {
			who, _ := h.identify(r)
			return who.account
		},
		Serve: h.serveSDK,
		WriteError: func(w http.ResponseWriter, _ *http.Request, e *api.Error) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(e.Status)
			_ = json.NewEncoder(w).Encode(struct{ Message string }{e.Error()}) // The caller may have left.
		},
	}
	forPods, forComputes := service, service
	forPods.PodNames, forPods.PodTLS = sdkNames, true
	forComputes.Claims = func(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, sdkPath) && server.KnownHost(r.Host) }
	server.MountService(forPods)
	server.MountService(forComputes)
}

// sdkCaller is a process whose token is good.
type sdkCaller struct {
	caller
	fleetID string
	process process
	// expired tokens only let a process that is known connect again.
	expired bool
}

func (c sdkCaller) key() workload.Key { return workload.Key{Account: c.account, ID: c.fleetID} }

func errBadToken() error {
	return api.Errorf(http.StatusForbidden, "Authorization must be a token of the compute that FleetId and ComputeId name. "+
		"A container has its own in GAMELIFT_SDK_AUTH_TOKEN, and GetComputeAuthToken gives one for a registered compute.")
}

// identify checks the token in a request's query.
func (h *handlers) identify(r *http.Request) (sdkCaller, error) {
	query := r.URL.Query()
	b := bearer{fleet: query.Get("FleetId"), compute: query.Get("ComputeId")}
	who := sdkCaller{fleetID: b.fleet, process: process{ID: query.Get("pID"), Compute: b.compute, Stage: stageConnected}}
	pod, fromPod := podnet.CallerOf(r.Context())
	if b.account, b.holder = pod.Workload.Account, pod.Pod; !fromPod {
		b.account, _, _ = strings.Cut(strings.TrimPrefix(r.URL.Path, sdkPath), "/")
	}
	err := h.config.Store.View(b.account, func(tx *state.Tx) error {
		s, ok := scopeOf(tx, b.fleet)
		if !ok || fromPod != isContainerFleet(b.fleet) {
			return errBadToken()
		}
		who.caller = caller{store: h.config.Store, account: b.account, region: s.region}
		if fromPod {
			who.process.Record, who.process.Pod = s.id(b.fleet+"/"+pod.Pod), pod.Pod
			return nil
		}
		f, err := s.host(b.fleet)
		who.process.Record, b.holder = s.id(b.fleet+"/"+b.compute+" "+who.process.ID), f.computes[b.compute].registered.holder()
		return err
	})
	if err != nil {
		return sdkCaller{}, err
	}
	switch number, ok, err := h.signer.verify(b, query.Get("Authorization")); {
	case err != nil:
		return sdkCaller{}, err
	case !ok:
		return sdkCaller{}, errBadToken()
	case fromPod:
		who.process.Run = int(number)
	default:
		who.expired = time.Now().Unix() > number
	}
	return who, nil
}

func (h *handlers) serveSDK(w http.ResponseWriter, r *http.Request) error {
	who, err := h.identify(r)
	switch {
	case err != nil:
		return err
	case !strings.EqualFold(r.Header.Get("Upgrade"), "websocket"):
		return api.Errorf(http.StatusUpgradeRequired, "This is the WebSocket of GameLift's server SDK.")
	case who.process.ID == "" || len(who.process.ID) > maxProcessName || strings.ToValidUTF8(who.process.ID, "") != who.process.ID:
		return api.Errorf(http.StatusBadRequest, "pID must name the process, in 1 to %d bytes of UTF-8.", maxProcessName)
	}
	if err := h.changeHost(who.caller, who.fleetID, func(t *hostTx) error { return t.connect(who) }); err != nil {
		return err
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return nil //nolint:nilerr // Accept has answered.
	}
	conn.SetReadLimit(maxFrameBytes)
	l := h.attach(who, conn)
	h.config.Go(func(ctx context.Context) {
		h.converse(ctx, l)
		// A close with the code 1000 or 1001 would keep an SDK from connecting again.
		_ = conn.CloseNow()
		if ctx.Err() == nil { // At a shutdown the process is not to blame.
			h.detach(l)
		}
	})
	return nil
}

func (t *hostTx) connect(who sdkCaller) error {
	p := who.process
	_, known, err := lookUp(t.tx, processes, p.Record)
	compute, exists := t.fleet.computes[p.Compute]
	switch {
	case err != nil:
		return err
	case p.Pod != "" && t.runIsOver(p), !known && !exists:
		return errBadToken()
	case !known && who.expired:
		return api.Errorf(http.StatusForbidden, "The token has expired. GetComputeAuthToken gives another.")
	case !known && len(processes.IDs(t.tx, t.prefix())) >= maxAnywhereProcesses:
		return api.Errorf(http.StatusTooManyRequests, "The fleet has %d processes, which is as many as bunnysim allows.", maxAnywhereProcesses)
	case t.h.awaitsSDK(compute.group):
		p.Due = t.h.time.in(readyTimeout)
	}
	return t.admit(p)
}

// converse answers a process's messages, one after another, until its connection ends.
func (h *handlers) converse(ctx context.Context, l *link) {
	for {
		kind, frame, err := l.conn.Read(ctx)
		if err != nil {
			return
		}
		request, err := parseFrame(frame)
		if kind != websocket.MessageText {
			err = refuse(invalidRequest, "A message must be a text frame.")
		}
		var answer sdkAnswer
		if err == nil {
			var dropped bool
			if answer, dropped, err = h.underFault(ctx, l, request); dropped {
				return
			}
		}
		if answer.finish(request, err); err != nil {
			h.config.Log.Warn("refused", "fleet", l.fleetID, "compute", l.process.Compute,
				"action", fmt.Sprintf("%.64s", request.Action), "status", answer.StatusCode, "reason", answer.ErrorMessage)
		}
		if l.send(ctx, answer) != nil {
			return
		}
	}
}

// underFault answers a message as the account's faults allow.
func (h *handlers) underFault(ctx context.Context, l *link, request sdkRequest) (answer sdkAnswer, dropped bool, err error) {
	fault := h.faults.HitMessage(l.account, sdkPath, request.Action)
	if fault.After {
		answer, err = h.answerSDK(l, request)
	}
	switch {
	case !fault.Wait(ctx), fault.Drop:
		return answer, true, nil
	case fault.Status != 0:
		return sdkAnswer{}, false, fault.Refusal()
	case !fault.After:
		answer, err = h.answerSDK(l, request)
	}
	return answer, false, err
}
