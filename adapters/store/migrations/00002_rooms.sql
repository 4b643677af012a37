-- +goose Up
CREATE TABLE rooms (
    id         TEXT   NOT NULL PRIMARY KEY,
    title      TEXT   NOT NULL,
    created_ms BIGINT NOT NULL,
    updated_ms BIGINT NOT NULL
);

CREATE TABLE room_members (
    room_id       TEXT   NOT NULL,
    model         TEXT   NOT NULL,
    place         BIGINT NOT NULL,
    system_prompt TEXT   NOT NULL,
    options       TEXT   NOT NULL, -- JSON
    history       BIGINT NOT NULL UNIQUE,
    replaced      BIGINT NOT NULL, -- the history that an undo brings back, or 0
    PRIMARY KEY (room_id, model)
);

CREATE TABLE room_messages (
    history    BIGINT NOT NULL,
    place      BIGINT NOT NULL,
    role       TEXT   NOT NULL,
    status     TEXT   NOT NULL,
    writer     TEXT   NOT NULL, -- the process that receives it, while it is streaming
    request_id TEXT   NOT NULL,
    created_ms BIGINT,
    receipt    TEXT   NOT NULL, -- JSON
    reasoning  TEXT   NOT NULL,
    content    TEXT   NOT NULL,
    PRIMARY KEY (history, place)
);

CREATE INDEX room_messages_streaming ON room_messages (writer) WHERE status = 'streaming';

-- One row: the last number that a history was given.
CREATE TABLE room_histories (last_number BIGINT NOT NULL);
INSERT INTO room_histories VALUES (0);
