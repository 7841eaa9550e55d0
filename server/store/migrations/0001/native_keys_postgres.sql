
CREATE INDEX objects_by_native_key ON objects (native_key) WHERE native_key <> 0;
