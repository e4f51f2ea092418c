# Runs cairn's agent on every Linux node. docs/containers.md says how to make the
# image, and what stops working without each setting.
apiVersion: v1
kind: Namespace
metadata:
  name: cairn
  labels:
    # The lower levels forbid hostPID, hostPath and these capabilities.
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/warn: privileged
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cairn
  namespace: cairn
  labels:
    app.kubernetes.io/name: cairn
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: cairn
  template:
    metadata:
      labels:
        app.kubernetes.io/name: cairn
    spec:
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      hostPID: true
      # Names come from the node's files, so the agent never calls the API.
      automountServiceAccountToken: false
      enableServiceLinks: false
      containers:
        - name: agent
          # Replace this with the name under which you pushed the image.
          image: localhost/cairn:1.0.0
          args:
            - agent
            - --dir=/var/lib/cairn
            - --keep=512M
            # The host name in here is the pod's.
            - --label=host=$(NODE_NAME)
            # - --push=http://pyroscope.pyroscope:4040
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          resources:
            requests:
              cpu: 50m
              memory: 256Mi
            # No CPU limit: samples are lost while the agent is throttled.
            limits:
              memory: 1Gi
          securityContext:
            # Kubernetes gives added capabilities to no other user.
            runAsUser: 0
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
              add:
                # BPF and perf events. Where kernel.perf_event_paranoid is 2 or
                # less, BPF and PERFMON can take its place.
                - SYS_ADMIN
                # Other processes' mappings and memory.
                - SYS_PTRACE
                # Other users' files.
                - DAC_READ_SEARCH
                # The addresses of kernel functions.
                - SYSLOG
                # Only before Linux 5.11, to lock the memory of BPF maps.
                - SYS_RESOURCE
            seccompProfile:
              type: RuntimeDefault
            # The default profile hides the node's own processes.
            appArmorProfile:
              type: Unconfined
          volumeMounts:
            - {name: profiles, mountPath: /var/lib/cairn}
            - {name: cgroups, mountPath: /host/sys/fs/cgroup, readOnly: true}
            - {name: pod-names, mountPath: /var/log/pods, readOnly: true}
            - {name: container-names, mountPath: /var/log/containers, readOnly: true}
      volumes:
        - name: profiles
          emptyDir: {sizeLimit: 1Gi}
        - name: cgroups
          hostPath: {path: /sys/fs/cgroup, type: Directory}
        - name: pod-names
          hostPath: {path: /var/log/pods, type: Directory}
        - name: container-names
          hostPath: {path: /var/log/containers, type: Directory}
