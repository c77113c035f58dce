package config

import "path/filepath"

const kubernetesFile = "kubernetes.yml"

// Kubernetes says where and how the operator's pods run. No contract can change it. A zero field means its default.
type Kubernetes struct {
	// Context is the kubeconfig's context. The default is its current one.
	Context string `yaml:"context"`
	// Namespace defaults to the context's, or the service account's.
	Namespace string `yaml:"namespace"`
	// Image serves every run. $NOMARMY_BASE_IMAGE overrides it.
	Image        string            `yaml:"image"`
	Resources    PodResources      `yaml:"resources"`
	NodeSelector map[string]string `yaml:"node_selector"`
	RuntimeClass string            `yaml:"runtime_class"`
	// Parallel caps the runs of one verification that are under way at once.
	Parallel int `yaml:"parallel" want:"min=1,max=100"`
	// Ready is the number of started pods that wait for a run.
	Ready *int `yaml:"ready" want:"min=0,max=100"`
	// StartSeconds is how long a pod may wait for a node and its image.
	StartSeconds int `yaml:"start_seconds" want:"min=1,max=86400"`
	// DeadlineMinutes is how long a pod may live, whatever it does.
	DeadlineMinutes int `yaml:"deadline_minutes" want:"min=10,max=10080"`
}

// PodResources are a run's requests and limits, by Kubernetes' names and in its units.
type PodResources struct {
	Requests map[string]string `yaml:"requests"`
	Limits   map[string]string `yaml:"limits"`
}

// LoadKubernetes loads kubernetes.yml from dir. Either may be missing. Any error is an [Errors].
func LoadKubernetes(dir string) (Kubernetes, error) {
	var problems Errors
	settings := loadOptional(filepath.Join(dir, kubernetesFile), func(*Kubernetes, place) {}, &problems)
	if problems != nil {
		return Kubernetes{}, problems
	}
	return *settings, nil
}
