package heat

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

const (
	stacksPath      = "stacks"
	stacksInOnePage = 100
)

// StackStatus is an action and its state, such as CREATE_IN_PROGRESS. Resources and events have one too.
type StackStatus string

// InProgress reports whether the action is still running.
func (s StackStatus) InProgress() bool { return strings.HasSuffix(string(s), "_IN_PROGRESS") }

// Failed reports whether the action failed.
func (s StackStatus) Failed() bool { return strings.HasSuffix(string(s), "_FAILED") }

// Action returns the first word, such as CREATE.
func (s StackStatus) Action() string {
	action, _, _ := strings.Cut(string(s), "_")
	return action
}

// StackRef locates a stack. With less than both parts Heat only redirects.
type StackRef struct {
	Name string `json:"stack_name"`
	ID   string `json:"id"`
}

func (r StackRef) path(more ...string) []string {
	return append([]string{stacksPath, r.Name, r.ID}, more...)
}

// Stack is what Heat shows of a stack. Lists leave out the fields after Tags.
type Stack struct {
	StackRef
	Status          StackStatus   `json:"stack_status"`
	StatusReason    string        `json:"stack_status_reason"`
	UpdatedTime     string        `json:"updated_time"`
	ParentID        string        `json:"parent"`
	Tags            []string      `json:"tags"`
	Description     string        `json:"description"`
	DisableRollback bool          `json:"disable_rollback"`
	TimeoutMinutes  int           `json:"timeout_mins"`
	Outputs         []StackOutput `json:"outputs"`
	// ShownAt is the time of the reply by Heat's clock, or zero.
	ShownAt time.Time `json:"-"`
}

// StackOutput has a jsonvalue, or an Error if Heat could not work it out.
type StackOutput struct {
	Key   string `json:"output_key"`
	Value any    `json:"output_value"`
	Error string `json:"output_error"`
}

// GetStack also finds a deleted stack, as DELETE_COMPLETE. Outputs can be slow to resolve.
func (c *Client) GetStack(ctx context.Context, ref StackRef, withOutputs bool) (Stack, error) {
	var reply struct{ Stack Stack }
	query := url.Values{"resolve_outputs": {strconv.FormatBool(withOutputs)}}
	response, err := c.api.Do(ctx, openstack.Request{Method: http.MethodGet, Path: ref.path(), Query: query, Into: &reply})
	reply.Stack.ShownAt, _ = http.ParseTime(response.Header.Get("Date"))
	return reply.Stack, err
}

// StackFilter narrows a list. Heat's database may compare Name without regard to case.
type StackFilter struct {
	Name, ID, Status string
	Tags             []string // all of them
	Nested           bool
	PageSize         int
}

// ListStacks yields the project's stacks that are not deleted, oldest first, a page at a time.
func (c *Client) ListStacks(ctx context.Context, filter StackFilter) iter.Seq2[Stack, error] {
	return func(yield func(Stack, error) bool) {
		scope, err := c.api.Cloud.Scope(ctx)
		if err != nil {
			yield(Stack{}, err)
			return
		}
		filter.PageSize = cmp.Or(filter.PageSize, stacksInOnePage)
		query := url.Values{
			"tenant": {scope.ProjectID}, // an administrator would see every project
			"limit":  {strconv.Itoa(filter.PageSize)}, "sort_dir": {"asc"},
			"show_hidden": {"true"}, "show_nested": {strconv.FormatBool(filter.Nested)},
		}
		for key, value := range map[string]string{"name": filter.Name, "id": filter.ID, "status": filter.Status} {
			if value != "" {
				query.Set(key, value)
			}
		}
		for {
			var reply struct{ Stacks []Stack }
			if _, err := c.api.Do(ctx, openstack.Request{Method: http.MethodGet, Path: []string{stacksPath}, Query: query, Into: &reply}); err != nil {
				yield(Stack{}, err)
				return
			}
			for _, stack := range reply.Stacks {
				// Heat fails on its own tags filter when it comes with any other.
				lacks := func(tag string) bool { return !slices.Contains(stack.Tags, tag) }
				if !slices.ContainsFunc(filter.Tags, lacks) && !yield(stack, nil) {
					return
				}
				query.Set("marker", stack.ID)
			}
			if len(reply.Stacks) < filter.PageSize {
				return
			}
		}
	}
}

// StackTemplate returns the template as JSON.
func (c *Client) StackTemplate(ctx context.Context, ref StackRef) (string, error) {
	return c.stackDocument(ctx, ref, "template")
}

// StackEnvironment returns the environment as JSON. Its parameters section has all the values that were given.
func (c *Client) StackEnvironment(ctx context.Context, ref StackRef) (string, error) {
	return c.stackDocument(ctx, ref, "environment")
}

func (c *Client) stackDocument(ctx context.Context, ref StackRef, name string) (string, error) {
	var document json.RawMessage
	_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodGet, Path: ref.path(name), Into: &document})
	return string(document), err
}

// StackFiles returns every file that the stack was ever given since its last full update.
func (c *Client) StackFiles(ctx context.Context, ref StackRef) (map[string]string, error) {
	var files map[string]string
	_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodGet, Path: ref.path("files"), Into: &files})
	return files, err
}
