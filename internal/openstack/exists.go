package openstack

import "fmt"

// ExistsError is a create that was refused because an object has that name. The provider adds the import block.
type ExistsError struct {
	// Kind is a word such as "stack".
	Kind, Name, ID string
	// Owner is the owner that the existing object names, if any.
	Owner string
}

func (e *ExistsError) Error() string {
	message := fmt.Sprintf("a %s named %q already exists (%s)", e.Kind, e.Name, e.ID)
	if e.Owner != "" {
		message += fmt.Sprintf(", with owner %q", e.Owner)
	}
	return message
}
