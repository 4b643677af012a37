package core

import "time"

// Since is when the offer's model was installed, or the start of 1970 if that is unknown.
func (o Offer) Since() time.Time { return time.Unix(max(o.Model.Installed.Unix(), 0), 0).UTC() }
