package openstack

// Covers reports whether an object of a project and region can be seen in the scope. What is empty is not known, and may be.
func (s Scope) Covers(projectID, region string) bool {
	otherProject := projectID != "" && projectID != s.ProjectID
	otherRegion := region != "" && s.Region != "" && region != s.Region
	return !otherProject && !otherRegion
}
