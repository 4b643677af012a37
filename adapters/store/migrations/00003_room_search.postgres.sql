-- The index of words. Signalbox itself splits and folds them, so that a search does not depend on the server's locale.
-- A message enters it once it has stopped growing.

-- +goose Up
CREATE TABLE room_search (
    history BIGINT   NOT NULL,
    place   BIGINT   NOT NULL,
    words   TSVECTOR NOT NULL,
    PRIMARY KEY (history, place),
    FOREIGN KEY (history, place) REFERENCES room_messages ON DELETE CASCADE
);

CREATE INDEX room_search_words ON room_search USING gin (words);
