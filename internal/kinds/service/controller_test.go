package service_test

import (
	"testing"

	. "github.com/mooring/mooring/internal/sandbox/sandboxtest"
	"github.com/mooring/mooring/tests/fixtures"
)

func TestOnlyWhatTheControllerPermitsIsSent(t *testing.T) {
	run(t, func(s site) {
		s.deploy(shifted)
		Equal(s.Harness, "sent", s.updates(func() { s.deploy(shifted, "{DesiredCount: 4, TaskDefinition: 'web:2'}") }), []string{`{"desiredCount":4}`})
		Equal(s.Harness, "running", s.live().RunningCount, 4)
		s.Sync()
		s.Contains(s.held("TaskDefinition"), "CodeDeploy owns it")
	})
}

func TestAServiceLeavesCodeDeployInPlace(t *testing.T) {
	run(t, func(s site) {
		s.deploy(shifted)
		s.deploy(shifted, "{DeploymentController: null, TaskDefinition: 'web:2'}")
		s.expectSteady("web:2")
		s.expectQuiet()
	})
}

func TestAServiceGivesUpWhatTiesItToECSsControllerBeforeItLeaves(t *testing.T) {
	const outside = "DeploymentController: {Type: EXTERNAL}"
	expectOutside := func(s site) {
		Equal(s.Harness, "the controller", s.live().DeploymentController.Type, "EXTERNAL")
		s.expectQuiet()
	}
	for name, tie := range map[string]string{
		"Service Connect": "ServiceConnectConfiguration: {Enabled: true, Namespace: shop}",
		"VPC Lattice":     "VpcLatticeConfigurations: [{RoleArn: 'arn:aws:iam::123456789012:role/lattice', TargetGroupArn: group, PortName: http}]",
		"alarms":          "DeploymentConfiguration: {Alarms: {AlarmNames: [errors], Enable: true, Rollback: true}}",
		"the breaker":     breaker,
		"blue and green":  "DeploymentConfiguration: {Strategy: BLUE_GREEN, BakeTimeInMinutes: 0}",
	} {
		t.Run(name+" in an update", func(t *testing.T) {
			run(t, func(s site) {
				s.deploy(tie)
				s.deploy(outside)
				expectOutside(s)
			})
		})
		t.Run(name+" in an update that is rolled back", func(t *testing.T) {
			run(t, func(s site) {
				s.deploy(tie)
				s.RollsBack(Stack(stack, s.Failing(s.resources(outside))), "told to fail")
				Equal(s.Harness, "the controller", s.live().DeploymentController.Type, "ECS")
				s.expectQuiet()
			})
		})
		t.Run(name+" in the rollback of an adoption", func(t *testing.T) {
			run(t, func(s site) {
				s.deploy(outside, "Management: {DeletionPolicy: Orphan}", "Tags: [{Key: 'mooring:adoptable', Value: other}]")
				s.Delete(stack)
				adopting := s.resources(tie, "DeploymentController: {Type: ECS}", "Management: {ExternalName: '"+webARN+"'}")
				s.RollsBack(Stack("other", s.Failing(adopting)), "told to fail")
				Equal(s.Harness, "the controller", fixtures.DescribeService(s.Harness, webARN).DeploymentController.Type, "EXTERNAL")
			})
		})
		t.Run(name+" in a rollback", func(t *testing.T) {
			run(t, func(s site) {
				s.deploy(outside)
				s.RollsBack(Stack(stack, s.Failing(s.resources(tie))), "told to fail")
				expectOutside(s)
			})
		})
	}
}
