-- What each user wants at hand. By name, since someone who signs in through a group alone has no
-- user's id. The administrator's name is empty.
CREATE TABLE favorites (
    id BIGINT PRIMARY KEY,
    metalake_id BIGINT NOT NULL,
    user_name TEXT NOT NULL,
    object_id BIGINT NOT NULL,
    create_time BIGINT NOT NULL,
    UNIQUE (object_id, user_name)
);
CREATE INDEX favorites_by_user ON favorites (metalake_id, user_name, id);

