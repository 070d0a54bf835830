//! Judges a real driver by the rules of CSI and of Kubernetes.
