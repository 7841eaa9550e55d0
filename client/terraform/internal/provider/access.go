package provider

import (
	"slices"
	"strings"

	"tarn/terraform/internal/api"
	"tarn/terraform/internal/attr"
	"tarn/terraform/internal/names"
	pb "tarn/terraform/internal/tarnpb"
)

var userKind = resourceKind{
	name: "user", doc: "A person or a service account. Destroying one deletes their keys, and is refused while they own something.",
	id: "metalakes/{metalake}/users/{name}", keys: attr.Shape{inMetalake, named},
	message: &pb.User{},
	fields: attr.Shape{
		comment,
		attr.Flag("service_account", "Whether they sign in with keys alone.").Fixed(),
		attr.Flag("disabled", "A disabled user keeps their roles and keys, and can use none."),
	},
}

var groupKind = resourceKind{
	name: "group", doc: "Users who hold roles and own things together.",
	id: "metalakes/{metalake}/groups/{name}", keys: attr.Shape{inMetalake, named},
	message: &pb.Group{},
	fields: attr.Shape{
		comment,
		attr.Text("members", "All its users; any other is removed. Those whose OIDC token names the group need not be here.").Set().Spelled(ownName).Separate(),
	},
	finish: setMembers,
}

var apiKeyKind = resourceKind{
	name: "api_key", doc: "A token that signs in as a user. One that is revoked outside Terraform is replaced.",
	id:      "{user:id}/apiKeys/{name}",
	keys:    attr.Shape{attr.Text("user", "Who it signs in as.").Required().Spelled(idIn("users")), named},
	message: &pb.ApiKey{},
	fields: attr.Shape{
		comment.Fixed(),
		privileges("If there are any, the key is good for no other.").Fixed(),
		attr.Text("label", "If it is set, the key is good only for that label's items.").Spelled(labelName).Fixed(),
		attr.Text("expire_time", "An RFC 3339 time. By default never.").Spelled(timestamp).Fixed(),
		attr.Text("token", "The state holds it. It is null after an import, since the server keeps only its hash.").Computed().Sensitive().Local(),
	},
	issued: "token",
	read: tidied(func(t *task, key *pb.ApiKey) {
		// The token is good for as long as this very key is.
		t.etag, t.isOutdated = key.Id, key.RevokeTime != nil
	}),
	create: func(t *task) error {
		key, err := encoded[*pb.ApiKey](t)
		if err == nil {
			key, err = ask[*pb.ApiKey](t, &pb.CreateApiKeyRequest{Parent: names.Parent(t.id), ApiKeyId: names.Own(t.id), ApiKey: key})
		}
		t.outputs["token"] = key.GetToken()
		return err
	},
	update: nothing,
}

var roleKind = resourceKind{
	name: "role", doc: "A named set of grants. `tarn_grant` fills it, and `tarn_role_assignment` gives it to someone.",
	id: "metalakes/{metalake}/roles/{name}", keys: attr.Shape{inMetalake, named},
	message: &pb.Role{}, fields: attr.Shape{comment},
}

var ofRole = attr.Text("role", "The role.").Required().Spelled(idIn("roles"))

var grantKind = resourceKind{
	name: "grant", doc: "All that one role is allowed, or denied, on one object. Its grants on other objects are left alone.",
	id: "{role:id},{object:id},{effect}",
	keys: attr.Shape{
		ofRole,
		attr.Text("object", "The metalake, or something in it."+objectDoc).Required().Spelled(objectID),
		attr.Choice("effect", "A denial wins over every grant.", "allow", "deny").Default("allow"),
	},
	fields: attr.Shape{privileges("At least one. `ALL` stands for itself, and is not expanded.").Required()},
	read: func(t *task) (attr.Object, error) {
		held, err := heldPrivileges(t)
		if err == nil && held == nil {
			err = api.ErrGone
		}
		return attr.Object{"privileges": attr.Items(held)}, err
	},
	// What the role has already is not taken away unless a plan has shown that.
	create: func(t *task) error { return changeGrants(t, t.values.Texts("privileges"), nil) },
	update: func(t *task) error { return changeGrants(t, t.values.Texts("privileges"), t.prior.Texts("privileges")) },
	delete: func(t *task) error { return changeGrants(t, nil, t.values.Texts("privileges")) },
}

var roleAssignmentKind = resourceKind{
	name: "role_assignment", doc: "One role, held by one user or group.",
	id:   "{role:id},{holder:id}",
	keys: attr.Shape{ofRole, attr.Text("holder", "The id of a user or group.").Required().Spelled(idOf("users", "groups"))},
	read: func(t *task) (attr.Object, error) {
		request := &pb.ListRoleHoldersRequest{Parent: t.values.Text("role")}
		return nil, contains(t, request, (*pb.ListRoleHoldersResponse).GetHolders, func(holder *pb.RoleHolder) bool {
			return holder.Name == t.values.Text("holder")
		})
	},
	create: func(t *task) error {
		return t.call(&pb.AssignRoleRequest{Name: t.values.Text("role"), Holders: []string{t.values.Text("holder")}})
	},
	update: nothing,
	delete: func(t *task) error {
		return t.call(&pb.UnassignRoleRequest{Name: t.values.Text("role"), Holders: []string{t.values.Text("holder")}})
	},
}

const privilegePrefix = "PRIVILEGE_"

func privileges(doc string) attr.Attribute {
	return attr.Enum("privileges", "Such as `USE_CATALOG` or `SELECT_TABLE`. "+doc, pb.Privilege(0), strings.ToUpper).Set()
}

func setMembers(t *task) error {
	const mostInOneCall = 1000
	group, err := fetched[*pb.Group](t)
	if err != nil {
		return err
	}
	wanted := t.values.Texts("members")
	for users := range slices.Chunk(without(wanted, group.Members), mostInOneCall) {
		if err := t.call(&pb.AddGroupMembersRequest{Name: t.id, Users: users}); err != nil {
			return err
		}
	}
	for users := range slices.Chunk(without(group.Members, wanted), mostInOneCall) {
		if err := t.call(&pb.RemoveGroupMembersRequest{Name: t.id, Users: users}); err != nil {
			return err
		}
	}
	return nil
}

func without(all, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(one string) bool { return slices.Contains(unwanted, one) })
}

func heldPrivileges(t *task) (held []string, err error) {
	roleID, object := t.values.Text("role"), t.values.Text("object")
	take := func(grant *pb.Grant) {
		if grant.GetDeny() == (t.values.Text("effect") == "deny") {
			held = append(held, strings.TrimPrefix(grant.GetPrivilege().String(), privilegePrefix))
		}
	}
	role, err := ask[*pb.Role](t, &pb.GetRoleRequest{Name: roleID})
	for _, grant := range role.GetGrants() {
		if grant.Object == object {
			take(grant)
		}
	}
	if held != nil || err != nil {
		return held, err
	}
	// The role may spell the object otherwise: in another case, or under `views`. This call may ask the source.
	request := &pb.ListObjectGrantsRequest{Object: object}
	for found, err := range api.List(t.ctx, t.client, request, (*pb.ListObjectGrantsResponse).GetGrants) {
		if err != nil {
			return nil, err
		}
		if found.Role == roleID && !found.Inherited {
			take(found.Grant)
		}
	}
	return held, nil
}

// changeGrants is one transaction, in which the removals come first.
func changeGrants(t *task, additions, removals []string) error {
	grants := func(privileges []string) (all []*pb.Grant) {
		for _, privilege := range privileges {
			all = append(all, &pb.Grant{
				Object:    t.values.Text("object"),
				Privilege: pb.Privilege(pb.Privilege_value[privilegePrefix+strings.ToUpper(privilege)]),
				Deny:      t.values.Text("effect") == "deny",
			})
		}
		return all
	}
	return t.call(&pb.ChangeRoleGrantsRequest{Name: t.values.Text("role"), Additions: grants(additions), Removals: grants(removals)})
}
