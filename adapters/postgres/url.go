package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"signalbox/core"
)

// CheckURL reports what is wrong with a database's URL, without contacting it or quoting it.
func CheckURL(url core.Secret) error {
	_, err := parse(url)
	return err
}

func parse(url core.Secret) (*pgxpool.Config, error) {
	const form = "postgres://USER:PASSWORD@HOST:5432/DATABASE"
	scheme, rest, _ := strings.Cut(url.Reveal(), "://")
	if scheme != "postgres" && scheme != "postgresql" {
		return nil, errors.New("the database's URL must look like " + form)
	}
	// Otherwise a part of the password would be taken for the host or the database, and errors name those.
	if at := strings.LastIndexByte(rest, '@'); at >= 0 && strings.ContainsAny(rest[:at], "@/?") {
		return nil, errors.New("in the database's URL, write each @, / and ? of a name or password as %40, %2F and %3F")
	}
	config, err := pgxpool.ParseConfig(url.Reveal())
	if unreadable, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("a file that the database's URL names cannot be read: %w", unreadable)
	}
	if err != nil { // it quotes the URL
		return nil, errors.New("the database's URL must look like " + form + ", with valid parameters, and any % of a password written as %25")
	}
	return config, nil
}

// Codes of PostgreSQL's errors.
const undefinedTable, insufficientPrivilege = "42P01", "42501"

func refusedWith(err error, code string) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == code
}

// Unavailable is the error of a database that cannot be used for now. It is one line, without the password.
type Unavailable struct{ address, cause string }

func (u *Unavailable) Error() string { return "PostgreSQL at " + u.address + " " + u.cause }

// unavailable puts a failure of the driver in words.
func (l *Link) unavailable(err error) error {
	if known, ok := errors.AsType[*Unavailable](err); ok {
		return known
	}
	var cause string
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		cause = "says: " + refusal.Message
	} else if errors.Is(err, context.DeadlineExceeded) || pgconn.Timeout(err) {
		cause = "does not answer in time"
	} else if _, connecting := errors.AsType[*pgconn.ConnectError](err); connecting {
		cause = "cannot be reached: " + innermost(err).Error()
	} else {
		cause = "has failed: " + innermost(err).Error()
	}
	// A password that is also the name of the user or the database would only be given away by its absence.
	if c := l.config; len(c.Password) >= 4 && !slices.Contains([]string{c.User, c.Database}, c.Password) {
		cause = strings.ReplaceAll(cause, c.Password, "[secret]")
	}
	return &Unavailable{l.Address(), core.Clean(cause, 300)}
}

// innermost is the root of an error; of several tries, that of the last.
func innermost(err error) error {
	for {
		if several, ok := err.(interface{ Unwrap() []error }); ok {
			tries := several.Unwrap()
			err = tries[len(tries)-1]
		} else if inner := errors.Unwrap(err); inner != nil {
			err = inner
		} else {
			return err
		}
	}
}
