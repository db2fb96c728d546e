// Package operator drives stacks through CloudFormation's API, as a person with a deploy tool would.
package operator

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/mooring/mooring/internal/resource"
)

// longestOperation bounds a wait: an update and its rollback, with every request timing out.
const longestOperation = 6 * time.Hour

// Operator deploys and deletes stacks.
type Operator struct {
	API *cloudformation.Client
	// Busy, if set, spares the polls whose answer is known. They would be the largest cost of a simulation.
	Busy func(stack string) bool
}

// New makes an operator.
func New(config aws.Config) Operator { return Operator{API: cloudformation.NewFromConfig(config)} }

// Deployment is one create or update of a stack.
type Deployment struct {
	Name, Template   string
	Parameters, Tags map[string]string
	DisableRollback  bool
}

// Outcome is a stack at rest.
type Outcome struct {
	StackID, Status string
	Outputs         map[string]string
	// Events are those of the latest operation, oldest first.
	Events []types.StackEvent
}

// Succeeded reports whether the operation did what was asked.
func (o Outcome) Succeeded() bool {
	return strings.HasSuffix(o.Status, "_COMPLETE") && !strings.Contains(o.Status, "ROLLBACK")
}

// Reasons joins the reason of every resource that failed.
func (o Outcome) Reasons() string {
	var reasons []string
	for _, event := range o.Events {
		if strings.HasSuffix(string(event.ResourceStatus), "_FAILED") {
			reasons = append(reasons, aws.ToString(event.LogicalResourceId)+": "+aws.ToString(event.ResourceStatusReason))
		}
	}
	return strings.Join(reasons, "\n")
}

// Start creates the stack or, if it exists, updates it. It returns the stack's id.
func (o Operator) Start(ctx context.Context, d Deployment) (stackID string, err error) {
	var parameters []types.Parameter
	for _, key := range slices.Sorted(maps.Keys(d.Parameters)) {
		parameters = append(parameters, types.Parameter{ParameterKey: &key, ParameterValue: aws.String(d.Parameters[key])})
	}
	var tags []types.Tag
	if d.Tags != nil {
		tags = []types.Tag{}
	}
	for _, key := range slices.Sorted(maps.Keys(d.Tags)) {
		tags = append(tags, types.Tag{Key: &key, Value: aws.String(d.Tags[key])})
	}
	created, err := o.API.CreateStack(ctx, &cloudformation.CreateStackInput{
		StackName: &d.Name, TemplateBody: &d.Template, Parameters: parameters, Tags: tags, DisableRollback: &d.DisableRollback,
	})
	if err == nil {
		return aws.ToString(created.StackId), nil
	}
	if resource.ErrorCode(err) != "AlreadyExistsException" {
		return "", err
	}
	updated, err := o.API.UpdateStack(ctx, &cloudformation.UpdateStackInput{
		StackName: &d.Name, TemplateBody: &d.Template, Parameters: parameters, Tags: tags, DisableRollback: &d.DisableRollback,
	})
	if err != nil {
		return "", err
	}
	return aws.ToString(updated.StackId), nil
}

// Deploy is Start and Wait.
func (o Operator) Deploy(ctx context.Context, d Deployment) (Outcome, error) {
	stackID, err := o.Start(ctx, d)
	if err != nil {
		return Outcome{}, err
	}
	return o.Wait(ctx, stackID)
}

// Delete deletes a stack, given by name or id, and waits.
func (o Operator) Delete(ctx context.Context, stack string, retain ...string) (Outcome, error) {
	found, err := o.describe(ctx, stack)
	if err == nil {
		_, err = o.API.DeleteStack(ctx, &cloudformation.DeleteStackInput{StackName: found.StackId, RetainResources: retain})
	}
	if err != nil {
		return Outcome{}, err
	}
	return o.Wait(ctx, aws.ToString(found.StackId))
}

// Wait polls until a stack is at rest.
func (o Operator) Wait(ctx context.Context, stack string) (Outcome, error) {
	for began := time.Now(); time.Since(began) < longestOperation; time.Sleep(max(time.Since(began)/20, 25*time.Millisecond)) {
		if o.Busy != nil && o.Busy(stack) {
			continue
		}
		found, err := o.describe(ctx, stack)
		if err != nil {
			return Outcome{}, err
		}
		if status := string(found.StackStatus); !strings.HasSuffix(status, "_IN_PROGRESS") {
			outcome := Outcome{StackID: aws.ToString(found.StackId), Status: status, Outputs: map[string]string{}}
			for _, output := range found.Outputs {
				outcome.Outputs[aws.ToString(output.OutputKey)] = aws.ToString(output.OutputValue)
			}
			outcome.Events, err = o.latestEvents(ctx, outcome.StackID)
			return outcome, err
		}
	}
	return Outcome{}, fmt.Errorf("stack %s is still busy after %s", stack, longestOperation)
}

func (o Operator) describe(ctx context.Context, stack string) (types.Stack, error) {
	out, err := o.API.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &stack})
	if err != nil {
		return types.Stack{}, err
	}
	return out.Stacks[0], nil
}

func (o Operator) latestEvents(ctx context.Context, stackID string) (events []types.StackEvent, err error) {
	starts := []types.ResourceStatus{types.ResourceStatusCreateInProgress, types.ResourceStatusUpdateInProgress, types.ResourceStatusDeleteInProgress}
	defer func() { slices.Reverse(events) }()
	for pages := cloudformation.NewDescribeStackEventsPaginator(o.API, &cloudformation.DescribeStackEventsInput{StackName: &stackID}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, event := range page.StackEvents {
			if events = append(events, event); aws.ToString(event.PhysicalResourceId) == stackID && slices.Contains(starts, event.ResourceStatus) {
				return events, nil
			}
		}
	}
	return events, nil
}
