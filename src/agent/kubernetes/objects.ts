// The parts of Kubernetes's objects that the agent reads.

interface Metadata {
  name: string;
  namespace: string;
  uid: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
}

export interface Explained {
  reason?: string;
  message?: string;
}

interface Condition extends Explained {
  type: string;
  status: string;
}

export interface Job {
  metadata: Metadata;
  spec: { suspend?: boolean; template: { spec: { terminationGracePeriodSeconds: number } } };
  status: { conditions?: Condition[] };
}

export interface ContainerStatus {
  name: string;
  state: { waiting?: Explained; terminated?: Explained & { exitCode: number } };
}

export interface Pod {
  metadata: Metadata & { ownerReferences?: { uid: string }[] };
  status: Explained & {
    phase: string;
    conditions?: Condition[];
    initContainerStatuses?: ContainerStatus[];
    containerStatuses?: ContainerStatus[];
  };
}
