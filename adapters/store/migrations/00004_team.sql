-- +goose Up
-- The last batch of usage that each process has added, so that one sent twice counts once.
CREATE TABLE usage_batches (
    writer      TEXT   NOT NULL PRIMARY KEY,
    last_number BIGINT NOT NULL
);

-- The rest is used only in team mode.
CREATE TABLE team_policy (
    id     BIGINT NOT NULL PRIMARY KEY CHECK (id = 1),
    policy TEXT   NOT NULL
);

-- When each per-minute allowance is whole again, by the server's clock.
CREATE TABLE team_limits (
    name              TEXT   NOT NULL PRIMARY KEY,
    requests_whole_ns BIGINT NOT NULL,
    tokens_whole_ns   BIGINT NOT NULL
);

-- What each process holds for its requests under way: places of a limit, or billionths of a dollar of the budget.
CREATE TABLE team_holds (
    name   TEXT   NOT NULL,
    writer TEXT   NOT NULL,
    amount BIGINT NOT NULL,
    PRIMARY KEY (name, writer)
);
