//! Listing the grants that bear on one object.

use tarn_proto::{ListObjectGrantsRequest, ListObjectGrantsResponse, ObjectGrant, names::Collection};

use super::{
    authority::{manages, require_management},
    meaning::bears_on,
    scopes,
};
use crate::{
    Caller, Core, Result,
    access::SavedRole,
    paging::{Cursor, Pager},
};

fn order(cursor: &Cursor) -> (&str, &str, i64) {
    (&cursor.text, &cursor.tiebreak, cursor.number)
}

impl Core {
    pub async fn list_object_grants(
        &self,
        caller: Caller,
        request: ListObjectGrantsRequest,
    ) -> Result<ListObjectGrantsResponse> {
        let target = self.settled_securable(&caller, &request.object, require_management).await?;
        self.read(move |db| {
            let rights = db.rights(&caller, target.metalake.id)?;
            let pager = Pager::new(("grants", &request.object), request.page_size, &request.page_token)?;
            let covering = scopes::covering(db, &target)?;

            let mut rows = Vec::new();
            for role in db.all::<SavedRole>(target.metalake.id)? {
                for grant in
                    role.body.grants.iter().filter(|grant| bears_on(grant.privilege(), &target.place))
                {
                    let Some(scope) = covering.iter().find(|scope| scope.id == grant.scope_id) else {
                        continue;
                    };
                    // Whoever may revoke a grant must be told which role has it.
                    if !manages(&rights, &scope.place) && !rights.sees(&role.place()) {
                        continue;
                    }
                    let number = i64::from(grant.privilege) * 2 + i64::from(grant.is_denial);
                    let cursor = Cursor { text: role.name.clone(), tiebreak: scope.name.clone(), number };
                    let row = ObjectGrant {
                        role: Collection::Roles.name(&target.metalake.name, &role.name),
                        grant: Some(scope.present(grant)),
                        inherited: scope.id != target.id,
                    };
                    rows.push((cursor, row));
                }
            }
            rows.retain(|(cursor, _)| order(cursor) > order(&pager.after));
            rows.sort_by(|(a, _), (b, _)| order(a).cmp(&order(b)));
            let next_page_token = pager.cut(&mut rows, |(cursor, _)| cursor.clone());
            Ok(ListObjectGrantsResponse {
                grants: rows.into_iter().map(|(_, row)| row).collect(),
                next_page_token,
            })
        })
        .await
    }
}
