package record

import (
	"time"

	"github.com/mooring/mooring/internal/stacks"
	"github.com/mooring/mooring/internal/tree"
)

// Action is what CloudFormation asks for.
type Action string

// The actions.
const (
	Create Action = "Create"
	Update Action = "Update"
	Delete Action = "Delete"
)

// Request is one call from CloudFormation.
type Request struct {
	ID         string
	Action     Action
	Type       string
	PhysicalID string `json:",omitempty"`
	// Issued is when CloudFormation sent it. Deadline is when Mooring gives up, a little before CloudFormation would.
	Issued, Deadline time.Time

	// ResponseURL lets its holder answer for Mooring. It is dropped once the answer is delivered.
	ResponseURL string `json:",omitempty"`
	// Properties and OldProperties are kept only until the work has begun.
	Properties    tree.Map `json:",omitempty"`
	OldProperties tree.Map `json:",omitempty"`

	// Stack is set once the stack has been seen in the middle of an operation that fits the request.
	Stack *stacks.Stack `json:",omitempty"`
	Begun bool          `json:",omitempty"`
	// Target is the seed of the incarnation that it works on.
	Target string `json:",omitempty"`
	// Guarded says that the messages that keep its deadline have been arranged.
	Guarded bool    `json:",omitempty"`
	Answer  *Answer `json:",omitempty"`
}

// Answer is what CloudFormation is told.
type Answer struct {
	Success    bool
	PhysicalID string
	Reason     string            `json:",omitempty"`
	Attributes map[string]string `json:",omitempty"`
}

// Closed reports whether the request has been answered, and the answer delivered.
func (r *Request) Closed() bool { return r.Answer != nil && r.ResponseURL == "" }
