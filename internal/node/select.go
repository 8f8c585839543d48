package node

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
)

// maxSelectionTerms limits the names, ids and patterns of one selection.
const maxSelectionTerms = 2000

var errNoNode = errors.New("the project has no node")

// Select returns the nodes that a list such as "web-*,db" stands for, each once and in the order of their names.
// Every name, id and pattern in it must match a node. Names and ids are found without a listing.
//
// If a node that the list may cover cannot be read, it returns the others, and an error that names that one.
func (n *Nodes) Select(ctx context.Context, selection string) ([]*Node, error) {
	names, patterns, err := splitSelection(selection)
	if err != nil {
		return nil, err
	}
	chosen, unread := readEach(ctx, names, n.SelectOne)
	if errors.Is(unread, errNoNode) {
		return nil, unread
	}
	if len(patterns) == 0 {
		return inOrder(chosen), unread
	}
	all, err := n.List(ctx)
	if err != nil && len(all) == 0 {
		return nil, err
	}
	unread = errors.Join(unread, err)
	for _, pattern := range patterns {
		matches := matching(pattern, all)
		if len(matches) == 0 {
			return nil, errors.Join(fmt.Errorf("the pattern %q matches none of the project's %d nodes", pattern, len(all)), unread)
		}
		chosen = append(chosen, matches...)
	}
	return inOrder(chosen), unread
}

// SelectOne is Find with an error for people, which suggests a name.
func (n *Nodes) SelectOne(ctx context.Context, idOrName string) (*Node, error) {
	node, err := n.Find(ctx, idOrName)
	if err == nil {
		return node, nil
	}
	if !errors.Is(err, channel.ErrGone) {
		return nil, fmt.Errorf("reading node %q: %w", idOrName, err)
	}
	all, _ := n.List(ctx) // it only adds to the message
	var names []string
	for _, other := range all {
		names = append(names, other.Name)
	}
	return nil, fmt.Errorf("%w with the name or id %q%s", errNoNode, idOrName, suggest.Suffix(idOrName, names))
}

func splitSelection(selection string) (names, patterns []string, err error) {
	terms := strings.SplitN(selection, ",", maxSelectionTerms+1)
	if len(terms) > maxSelectionTerms {
		return nil, nil, fmt.Errorf("the list of nodes has more than %d entries; use a pattern such as 'web-*'", maxSelectionTerms)
	}
	for _, term := range terms {
		term = strings.TrimSpace(term)
		_, malformed := path.Match(term, "")
		switch {
		case term == "":
			return nil, nil, errors.New("the list of nodes has an empty entry; write it like 'web-*,db'")
		case !strings.ContainsAny(term, "*?["):
			names = append(names, term)
		case malformed != nil:
			return nil, nil, fmt.Errorf("%q is not a valid pattern; use *, ? and [a-z], or the node's id", term)
		default:
			patterns = append(patterns, term)
		}
	}
	return names, patterns, nil
}

// matching takes "web[0]" for a name if a node has it, since count gives such names.
func matching(pattern string, all []*Node) []*Node {
	named := slices.IndexFunc(all, func(node *Node) bool { return node.Name == pattern })
	if named >= 0 && !strings.ContainsAny(pattern, "*?") {
		return all[named : named+1]
	}
	// A name is not a path, so a wildcard matches a slash too.
	hideSlashes := strings.NewReplacer("/", "\x00")
	pattern = hideSlashes.Replace(pattern)
	var matches []*Node
	for _, node := range all {
		matched, _ := path.Match(pattern, hideSlashes.Replace(node.Name)) // splitSelection has checked it
		if matched {
			matches = append(matches, node)
		}
	}
	return matches
}
