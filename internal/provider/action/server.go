package action

import (
	"context"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// Server is what the provider serves to Terraform.
type Server interface {
	tfprotov6.ProviderServer
	tfprotov6.ListResourceServer
	tfprotov6.ActionServer
}

// Wrap adds to the framework's server what an action needs and cannot do itself.
func Wrap(framework Server) Server { return &server{Server: framework} }

type server struct {
	Server
	// invoking is held for reading while an action runs.
	invoking sync.RWMutex
}

// ValidateActionConfig lets write-only arguments through. Version 1.19 of the framework refuses them in every action, as
// if Terraform were too old for them, but each Terraform that has actions has those too.
func (s *server) ValidateActionConfig(ctx context.Context, req *tfprotov6.ValidateActionConfigRequest) (*tfprotov6.ValidateActionConfigResponse, error) {
	resp, err := s.Server.ValidateActionConfig(ctx, req)
	if resp != nil {
		resp.Diagnostics = slices.DeleteFunc(resp.Diagnostics, func(problem *tfprotov6.Diagnostic) bool {
			return problem.Summary == "WriteOnly Attribute Not Allowed"
		})
	}
	return resp, err
}

func (s *server) InvokeAction(ctx context.Context, req *tfprotov6.InvokeActionRequest) (*tfprotov6.InvokeActionServerStream, error) {
	stream, err := s.Server.InvokeAction(ctx, req)
	if err != nil {
		return nil, err
	}
	return &tfprotov6.InvokeActionServerStream{Events: func(push func(tfprotov6.InvokeActionEvent) bool) {
		s.invoking.RLock()
		defer s.invoking.RUnlock()
		stream.Events(push)
	}}, nil
}

// StopProvider answers only when the actions have cancelled their runs, since the answer ends their streams, and
// Terraform then ends the provider.
func (s *server) StopProvider(ctx context.Context, req *tfprotov6.StopProviderRequest) (*tfprotov6.StopProviderResponse, error) {
	resp, err := s.Server.StopProvider(ctx, req)
	s.invoking.Lock()
	defer s.invoking.Unlock()
	return resp, err
}
