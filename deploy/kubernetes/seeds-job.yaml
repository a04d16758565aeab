# Runs a fixture on 1,000 seeds, split over ten pods. docs/deploy.md says how to merge their results.
#
#   kubectl create configmap meshbench-fixture --from-file=fixture.yaml=YOUR_FIXTURE.yaml
#   kubectl apply -f deploy/kubernetes/seeds-job.yaml
apiVersion: batch/v1
kind: Job
metadata:
  name: meshbench-seeds
spec:
  completionMode: Indexed
  completions: 10 # the N of --shard I/N
  parallelism: 10
  # A seed that fails will fail again, and one shard's failure must not stop the others.
  backoffLimitPerIndex: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: shard
          image: meshbench # where you pushed the image of the Dockerfile
          # A pod's log mixes both outputs, and must hold the JSON alone.
          command:
            - sh
            - -c
            - >-
              exec meshctl test --fixture /fixture/fixture.yaml --seeds 1..1000
              --shard "$JOB_COMPLETION_INDEX/10" --json 2>/dev/termination-log
          env:
            - name: MESHBENCH_RECORDINGS_MB
              value: "512"
          resources:
            requests: {cpu: "1", memory: 256Mi}
            limits: {cpu: "2", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: fixture, mountPath: /fixture}
            - {name: home, mountPath: /var/lib/meshbench}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: fixture, configMap: {name: meshbench-fixture}}
        - {name: home, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
