package sim

// Variables returns those that a container's latest run was started with, or nil if it has had none.
func (r *Runtime) Variables(pod, container string) map[string]string {
	r.mu.Lock()
	defer r.mu.Unlock()
	run := r.findRun(pod, container)
	if run == nil {
		return nil
	}
	variables := map[string]string{}
	for _, v := range run.config.Env {
		variables[v.Name] = v.Value
	}
	return variables
}
