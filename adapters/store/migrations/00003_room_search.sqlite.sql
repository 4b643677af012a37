-- The index of words. It holds no copy of the text, and its rowid is a message's history << 32 | place.
-- A message enters it once it has stopped growing.

-- +goose Up
CREATE VIRTUAL TABLE room_search USING fts5 (body, content = '', detail = none, columnsize = 0, tokenize = 'unicode61 remove_diacritics 2');
INSERT INTO room_search (rowid, body) SELECT history << 32 | place, content FROM room_messages WHERE status <> 'streaming';

-- +goose StatementBegin
CREATE TRIGGER room_search_insert AFTER INSERT ON room_messages WHEN new.status <> 'streaming' BEGIN
    INSERT INTO room_search (rowid, body) VALUES (new.history << 32 | new.place, new.content);
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER room_search_finish AFTER UPDATE ON room_messages WHEN old.status = 'streaming' AND new.status <> 'streaming' BEGIN
    INSERT INTO room_search (rowid, body) VALUES (new.history << 32 | new.place, new.content);
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER room_search_delete AFTER DELETE ON room_messages WHEN old.status <> 'streaming' BEGIN
    INSERT INTO room_search (room_search, rowid, body) VALUES ('delete', old.history << 32 | old.place, old.content);
END;
-- +goose StatementEnd
