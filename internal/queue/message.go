package queue

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/mooring/mooring/internal/record"
	"github.com/mooring/mooring/internal/resource"
)

// Message asks for exactly one of a look, a deadline check or a piece of a sweep. It only points at
// records, so it holds no secret and can be delivered twice, late or out of order.
type Message struct {
	Format   int
	Look     *Look     `json:",omitempty"`
	Deadline *Deadline `json:",omitempty"`
	Sweep    *Sweep    `json:",omitempty"`
	// Tries counts the times that it was sent again because its work could not be done.
	Tries int `json:",omitempty"`
}

// Look asks the loop to take one record as far as it can go.
type Look struct {
	Owner resource.Owner
	// Wake is set on the message that carries a wait on.
	Wake time.Time `json:",omitzero"`
	// Verify asks the stack whether it still has the resource, even if nothing has drifted.
	Verify bool `json:",omitempty"`
	// OverBudget says that the sweep that sent it has started all the repairs that it may.
	OverBudget bool `json:",omitempty"`
	// Asked is set by `mooring sync` alone, and has the record show that the look happened.
	Asked time.Time `json:",omitzero"`
}

// Deadline fails a request that is still open when its time is up.
type Deadline struct {
	Owner     resource.Owner
	RequestID string
	// Late is how long after the deadline the message is due. One that is due before it only sends the others.
	Late time.Duration
}

// Sweep is one link of a chain. Without a listing it starts every chain.
type Sweep struct {
	Started time.Time
	// Listing and Prefix are the part of the index to read, and After is how far the chain has got.
	Listing string `json:",omitempty"`
	Prefix  string `json:",omitempty"`
	After   string `json:",omitempty"`
	Repairs int    `json:",omitempty"`
	// Starting is the type that the start has got to, when one invocation was not enough. After is then a scope.
	Starting string `json:",omitempty"`
}

// After wraps a message for sending.
func (m Message) After(delay time.Duration) Envelope {
	m.Format = record.Format
	body, _ := json.Marshal(m) // It holds only strings, numbers and times.
	return Envelope{Body: string(body), Delay: min(delay, MaxDelay)}
}

// Decode reads a message, and refuses one that this release could misread.
func Decode(body string) (Message, error) {
	var m Message
	if err := json.Unmarshal([]byte(body), &m); err != nil {
		return m, fmt.Errorf("unreadable message: %w", err)
	}
	if m.Format != record.Format {
		return m, fmt.Errorf("unreadable message: it has format %d and this release reads %d", m.Format, record.Format)
	}
	if m.Sweep == nil && (m.Owner().StackName() == "" || m.Owner().LogicalID == "") {
		return m, errors.New("unreadable message: it names no resource")
	}
	return m, nil
}

// Owner is the record that a message is about, if it is about one.
func (m Message) Owner() resource.Owner {
	switch {
	case m.Look != nil:
		return m.Look.Owner
	case m.Deadline != nil:
		return m.Deadline.Owner
	}
	return resource.Owner{}
}

// Lane is where a message belongs when nothing more is known of it.
func (m Message) Lane() Lane {
	if m.Deadline != nil {
		return Requests
	}
	return Background
}

// Seconds is the delay as SQS takes it.
func (e Envelope) Seconds() int32 { return int32((max(e.Delay, 0) + time.Second - 1) / time.Second) }
