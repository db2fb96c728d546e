package stacks

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/mooring/mooring/internal/resource"
)

const (
	// maxEventPages bounds a search through a stack's events.
	maxEventPages = 40
	// droppedWithin spares that search for older resources, which the daily check would have found out.
	droppedWithin = 72 * time.Hour
)

// SucceededSince reports whether the operation that began at a moment, or a later one, is known to have succeeded.
func (c *Client) SucceededSince(ctx context.Context, stackID string, began time.Time) (bool, error) {
	statuses, err := c.ownStatusesSince(ctx, stackID, began)
	// A nested stack waits in its cleanup for the rest of its parent's update, and may be rolled back from there.
	cleaningUp := len(statuses) > 0 && statuses[len(statuses)-1] == "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS"
	return cleaningUp || slices.Contains(statuses, "CREATE_COMPLETE") || slices.Contains(statuses, "UPDATE_COMPLETE"), err
}

// MovedOn reports whether a stack's events show a later status than a read of it gave.
func (c *Client) MovedOn(ctx context.Context, stack Stack) (bool, error) {
	statuses, err := c.ownStatusesSince(ctx, stack.ID, stack.Operation)
	return len(statuses) > 0 && statuses[len(statuses)-1] != stack.Status, err
}

// GaveUp reports whether the operation that began at a moment counted a resource's Create or Update as
// failed, whatever Mooring answered, and did not choose to keep the resource.
func (c *Client) GaveUp(ctx context.Context, owner resource.Owner, began time.Time) (bool, error) {
	if time.Since(began) > droppedWithin {
		return false, nil
	}
	statuses, complete, err := c.statusesSince(ctx, owner.StackID, began, func(event types.StackEvent) bool {
		// The stack's own events carry its name as their logical id, and a resource may have the same one.
		return aws.ToString(event.LogicalResourceId) == owner.LogicalID && aws.ToString(event.PhysicalResourceId) != owner.StackID &&
			!strings.HasSuffix(string(event.ResourceStatus), "_IN_PROGRESS")
	})
	kept := len(statuses) > 1 && statuses[1] == "DELETE_SKIPPED"
	return complete && len(statuses) > 0 && (statuses[0] == "CREATE_FAILED" || statuses[0] == "UPDATE_FAILED") && !kept, err
}

func (c *Client) ownStatusesSince(ctx context.Context, stackID string, since time.Time) ([]string, error) {
	statuses, _, err := c.statusesSince(ctx, stackID, since, func(event types.StackEvent) bool {
		return aws.ToString(event.PhysicalResourceId) == stackID
	})
	return statuses, err
}

// statusesSince gives the status of each picked event after a moment, oldest first, and whether the search reached that far back.
func (c *Client) statusesSince(ctx context.Context, stackID string, since time.Time, pick func(types.StackEvent) bool) (statuses []string, complete bool, err error) {
	pages := cloudformation.NewDescribeStackEventsPaginator(c.api(), &cloudformation.DescribeStackEventsInput{StackName: &stackID})
	for n := 0; n < maxEventPages && !complete; n++ {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, false, fmt.Errorf("read the stack's events: %w", err)
		}
		complete = !pages.HasMorePages()
		for _, event := range page.StackEvents {
			if !aws.ToTime(event.Timestamp).After(since) {
				complete = true
			} else if event.ResourceStatus != "" && pick(event) { // A hook's event may have no status.
				statuses = append(statuses, string(event.ResourceStatus))
			}
		}
	}
	slices.Reverse(statuses)
	return statuses, complete, nil
}
