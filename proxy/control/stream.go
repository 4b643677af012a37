package control

import (
	"context"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"signalbox/core"
	"signalbox/core/notify"
	"signalbox/core/rooms"
	"signalbox/proxy/openai"
)

// pingEvery keeps an idle connection through a proxy, and lets a client tell quiet from gone.
const pingEvery = 5 * time.Second

// Stream serves GET rooms/{id}/stream?model=NAME, as a WebSocket with one event in each message.
func (a API) Stream(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Upgrade") == "" {
		openai.WriteError(w, core.Errorf(core.CodeInvalidRequest, "This route is a WebSocket. GET rooms/{id} gives the room as it stands."))
		return
	}
	ctx, stop := a.untilStopping(r)
	defer stop()
	var conn *websocket.Conn
	send := func(event rooms.Event) error {
		ctx, cancel := context.WithTimeout(r.Context(), a.Limits.Stall)
		defer cancel()
		return wsjson.Write(ctx, conn, event)
	}
	for event, err := range a.Rooms.Watch(ctx, r.PathValue("id"), r.URL.Query().Get("model")) {
		if conn == nil { // only now, so that an unknown room or member is an ordinary error
			if conn = accept(w, r, err, stop); conn == nil {
				return
			}
			defer func() { _ = conn.Close(websocket.StatusGoingAway, "") }()
		}
		if err != nil {
			problem := problemOf(err)
			event = rooms.Event{Type: rooms.EventError, Problem: &rooms.Problem{Code: problem.Code, Message: problem.Message}}
		}
		if send(event) != nil {
			return
		}
	}
}

// accept opens the WebSocket, unless there is an error to answer with, and calls hungUp once the client has gone.
func accept(w http.ResponseWriter, r *http.Request, err error, hungUp func()) *websocket.Conn {
	if err != nil {
		openai.WriteError(w, problemOf(err))
		return nil
	}
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}) // the proxy's guard has checked the origin
	if err != nil {
		return nil
	}
	open := conn.CloseRead(context.WithoutCancel(r.Context()))
	context.AfterFunc(open, hungUp)
	go func() {
		for notify.Sleep(open, pingEvery) && conn.Ping(open) == nil {
			continue
		}
	}()
	return conn
}
