package ecs_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

func web(token string) *sdk.CreateServiceInput {
	return &sdk.CreateServiceInput{Cluster: new("c"), ServiceName: new("web"), TaskDefinition: new("web"), DesiredCount: aws.Int32(2), ClientToken: &token}
}

func (f *fixture) web() types.Service {
	return must(f.DescribeServices(f.Context(), &sdk.DescribeServicesInput{Cluster: new("c"), Services: []string{"web"}})).Services[0]
}

func (f *fixture) updateWeb(in sdk.UpdateServiceInput) error {
	in.Cluster, in.Service = new("c"), new("web")
	return failure(f.UpdateService(f.Context(), &in))
}

func TestAServiceHoldsItsNameUntilItHasDrained(t *testing.T) {
	run(t, func(f *fixture) {
		f.expect(failure(f.CreateService(f.Context(), web("a"))), "")
		f.expect(failure(f.CreateService(f.Context(), web("a"))), "")
		f.expect(failure(f.CreateService(f.Context(), web("b"))), "not idempotent")
		f.expect(failure(f.DeleteCluster(f.Context(), &sdk.DeleteClusterInput{Cluster: new("c")})), "ClusterContainsServicesException")
		remove := &sdk.DeleteServiceInput{Cluster: new("c"), Service: new("web")}
		f.expect(failure(f.DeleteService(f.Context(), remove)), "scaled above 0")
		remove.Force = new(true)
		f.expect(failure(f.DeleteService(f.Context(), remove)), "")
		f.expect(failure(f.CreateService(f.Context(), web("b"))), "still Draining")
		time.Sleep(time.Second)
		f.expect(f.updateWeb(sdk.UpdateServiceInput{}), "ServiceNotActiveException")
		f.expect(failure(f.CreateService(f.Context(), web("b"))), "")
	})
}

func TestTheBreakerReturnsToTheLastCompletedDeployment(t *testing.T) {
	run(t, func(f *fixture) {
		in := web("a")
		in.DeploymentConfiguration = &types.DeploymentConfiguration{DeploymentCircuitBreaker: &types.DeploymentCircuitBreaker{Enable: true, Rollback: true}}
		good := *must(f.CreateService(f.Context(), in)).Service.Deployments[0].Id
		time.Sleep(1100 * time.Millisecond)
		f.expect(f.updateWeb(sdk.UpdateServiceInput{TaskDefinition: new("web-broken")}), "")
		for _, want := range []string{"[true IN_PROGRESS false FAILED]", "[true COMPLETED]"} {
			time.Sleep(1100 * time.Millisecond)
			var got []any
			for _, d := range f.web().Deployments {
				got = append(got, *d.Id == good, d.RolloutState)
			}
			if fmt.Sprint(got) != want {
				f.Errorf("the deployments are %v, want %s", got, want)
			}
		}
	})
}

func TestAServiceKeepsItsProviderInUse(t *testing.T) {
	run(t, func(f *fixture) {
		attach := func(providers ...string) error {
			time.Sleep(2 * time.Second)
			return failure(f.PutClusterCapacityProviders(f.Context(), &sdk.PutClusterCapacityProvidersInput{
				Cluster: new("c"), CapacityProviders: append([]string{}, providers...), DefaultCapacityProviderStrategy: strategy{},
			}))
		}
		f.expect(attach("gpu"), "")
		must(f.CreateService(f.Context(), web("a")))
		onGPU := sdk.UpdateServiceInput{CapacityProviderStrategy: strategy{item("gpu", 1, 0)}}
		f.expect(f.updateWeb(onGPU), "must force a new deployment")
		onGPU.ForceNewDeployment = true
		f.expect(f.updateWeb(onGPU), "")
		f.expect(attach(), "ResourceInUseException")
		f.expect(f.updateWeb(sdk.UpdateServiceInput{CapacityProviderStrategy: strategy{}, ForceNewDeployment: true}), "")
		f.expect(attach(), "")
	})
}

func TestAServiceGivesUpServiceConnectBeforeItLeavesItsController(t *testing.T) {
	run(t, func(f *fixture) {
		in := web("a")
		in.ServiceConnectConfiguration = &types.ServiceConnectConfiguration{Enabled: true, Namespace: new("shop")}
		must(f.CreateService(f.Context(), in))
		outside, off := &types.DeploymentController{Type: "EXTERNAL"}, &types.ServiceConnectConfiguration{}
		time.Sleep(time.Minute)
		f.expect(f.updateWeb(sdk.UpdateServiceInput{DeploymentController: outside}), "Service Connect")
		f.expect(f.updateWeb(sdk.UpdateServiceInput{DeploymentController: outside, ServiceConnectConfiguration: off}), "Service Connect")
		f.expect(f.updateWeb(sdk.UpdateServiceInput{ServiceConnectConfiguration: off}), "")
		time.Sleep(time.Minute)
		f.expect(f.updateWeb(sdk.UpdateServiceInput{DeploymentController: outside}), "")
	})
}

func TestCodeDeployKeepsItsFieldsToItself(t *testing.T) {
	run(t, func(f *fixture) {
		in := web("a")
		in.DeploymentController, in.LoadBalancers = &types.DeploymentController{Type: "CODE_DEPLOY"}, []types.LoadBalancer{{TargetGroupArn: new("blue")}}
		must(f.CreateService(f.Context(), in))
		f.expect(f.updateWeb(sdk.UpdateServiceInput{TaskDefinition: new("web")}), "Unable to update taskDefinition")
		f.expect(f.updateWeb(sdk.UpdateServiceInput{ForceNewDeployment: true}), "Cannot force")
		f.expect(f.updateWeb(sdk.UpdateServiceInput{DesiredCount: aws.Int32(3)}), "")
	})
}
