package record

import (
	"cmp"
	"time"

	"github.com/mooring/mooring/internal/cloud"
	"github.com/mooring/mooring/internal/resource"
	"github.com/mooring/mooring/internal/tree"
)

// Incarnation is one outside resource, from the request that asked for it to its removal.
type Incarnation struct {
	// Seed comes from the request that created it.
	Seed  string
	Type  string
	Scope cloud.Scope
	resource.Identity
	// Born is when that request was issued, and Operation when its stack operation began.
	Born, Operation time.Time
	// Replaces is the seed of the incarnation that it was made to replace.
	Replaces string `json:",omitempty"`
	// ReportedAs is the physical id that CloudFormation was given for it.
	ReportedAs string `json:",omitempty"`

	// Adopted says that Mooring did not make it. Watching says that Mooring only reads it.
	Adopted  bool `json:",omitempty"`
	Watching bool `json:",omitempty"`
	// Since is when it was made or adopted, and is zero until then. Seen says that a read has shown it since.
	Since time.Time `json:",omitzero"`
	Seen  bool      `json:",omitempty"`
	// Missing is since when every read has found nothing.
	Missing time.Time `json:",omitzero"`
	// Undo is what to restore if its adoption falls through. It is nil once that can no longer happen.
	Undo tree.Map `json:",omitzero"`

	// Goal is being worked towards. Applied last succeeded, and Earlier is the one that it replaced or rolled back.
	Goal    *Goal `json:",omitempty"`
	Applied *Goal `json:",omitempty"`
	Earlier *Goal `json:",omitempty"`
	// Tried are the desired trees sent since Applied, any of which may be partly in force.
	Tried []tree.Map `json:",omitempty"`
	// TriedOverFailure says that the resource was in error before the first of them, so no rollback can be asked to mend it.
	TriedOverFailure bool `json:",omitempty"`
	// Displaced holds the live values that the latest update wrote over, where they were not the template's.
	Displaced tree.Map `json:",omitempty"`
	// Spared are the paths at which the latest update changed the template and wrote nothing, so that its rollback need not either.
	Spared []tree.Path `json:",omitempty"`
	// Start holds the live values that a replacement takes over from the resource before it.
	Start tree.Map `json:",omitempty"`
	// Late holds the values that LateInitialize saved.
	Late tree.Map `json:",omitempty"`

	Write Write         `json:",omitzero"`
	Memo  resource.Memo `json:",omitempty"`
	// Fate is set once it is on its way out. Stuck says why that has not worked.
	Fate  Fate   `json:",omitempty"`
	Stuck string `json:",omitempty"`

	Status  Status   `json:",omitzero"`
	Repairs []Repair `json:",omitempty"`
	Bars    []Bar    `json:",omitempty"`
}

// Goal is what one request asked for, made exact.
type Goal struct {
	// Request is a digest of the request's properties as they came, and Declared of the type's own.
	Request, Declared string
	Scope             cloud.Scope
	Desired           tree.Map
	Management        resource.Management `json:",omitzero"`
	InitOnly          []tree.Path         `json:",omitempty"`
	// Resolved are the properties that references filled.
	Resolved map[string]string `json:",omitempty"`
	// Inherited are the keys of the tags that came from the stack.
	Inherited []string `json:",omitempty"`
}

// Write is the state of the latest write. It is saved before the call is made.
type Write struct {
	// Serial numbers the client token. It stays the same until the write is known to have landed.
	Serial int `json:",omitempty"`
	// At is when a write last landed, or may have.
	At time.Time `json:",omitzero"`
	// Changed lists the paths of that write, and of those just before it.
	Changed []tree.Path `json:",omitempty"`
	// Unsure says that an attempt may have landed. Landed counts the attempts at this goal that did.
	Unsure bool `json:",omitempty"`
	Landed int  `json:",omitempty"`
	// Unread says that no read has shown the write yet, so reads may be stale.
	Unread bool `json:",omitempty"`
	// OverFailure says that the resource was already failed, so a stale read would show it failed still.
	OverFailure bool `json:",omitempty"`
	// Disturbed says that something landed, or may have, since a request last succeeded.
	Disturbed bool `json:",omitempty"`
	// Rolling lists the paths of a write that no request waits for, until its end is known.
	Rolling []string `json:",omitempty"`
}

// Fate is how an incarnation leaves.
type Fate string

// The fates.
const (
	// Destroy deletes it.
	Destroy Fate = "Destroy"
	// Restore undoes its adoption and lets go.
	Restore Fate = "Restore"
	// Orphan takes Mooring's tags off it and lets go.
	Orphan Fate = "Orphan"
	// Release lets go without a call.
	Release Fate = "Release"
)

// Repair is one repair of one path, kept for an hour so that a fight can be told.
type Repair struct {
	Path string
	At   time.Time
}

// Bar stops the repair of one path for as long as the same value is wanted there.
type Bar struct {
	Path string
	// Wanted is a digest.
	Wanted string
	Cause  BarCause
	Reason string
	Since  time.Time
}

// BarCause is why a path is barred, which decides what lifts the bar.
type BarCause string

// The causes.
const (
	// Fight is lifted by resuming, or once the path has been right for a while.
	Fight BarCause = "Fight"
	// Refusal lifts by itself, so that the repair is tried again.
	Refusal BarCause = "Refusal"
	// FailedRollout is lifted only by a change to the template, or once the path is right.
	FailedRollout BarCause = "FailedRollout"
)

// Exists reports whether it is known to have been made or adopted.
func (in *Incarnation) Exists() bool { return !in.Since.IsZero() }

// Established reports whether a request for it has succeeded.
func (in *Incarnation) Established() bool { return in.Applied != nil }

// Latest is the goal being worked towards or, when there is none, the one in force.
func (in *Incarnation) Latest() *Goal { return cmp.Or(in.Goal, in.Applied) }

// Aim starts work on a new goal, or with nil ends it. A creation that is in doubt keeps its token.
func (in *Incarnation) Aim(goal *Goal) {
	in.Goal = goal
	if in.Exists() {
		in.Write.Serial++
		in.Write.Unsure, in.Write.Landed = false, 0
	}
}

// Ignored are the paths that follow the live resource once it exists.
func (g *Goal) Ignored() []tree.Path { return append(g.Management.IgnoredPaths(), g.InitOnly...) }
