package rooms

// Refresh tells the watchers that another process has changed the store, sooner than they would find out.
func (h *Host) Refresh() {
	h.commits.Add(1)
	h.changed.Raise()
}
