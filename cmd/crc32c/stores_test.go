package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// oddName has what a shell, JSON or a URL would each take for its own.
const oddName = "d/-a\nb\\c\"é\t+ %41 $x'(!*)[]{}?#&=~\n"

// startS3 starts MinIO on loopback. It returns the whole environment of the AWS CLI,
// which then finds no account of the user's and asks no other host for anything.
func (sh *shell) startS3() (env []string) {
	for _, program := range []string{"minio", "aws", "curl", "jq"} {
		if _, err := exec.LookPath(program); err != nil {
			sh.t.Skipf("needs minio, aws, curl and jq, which .ci/run installs: %v", err)
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0") // to find a free port
	sh.must(err)
	address := listener.Addr().String()
	sh.must(listener.Close())

	// The CLI's other client would ask which kind of EC2 instance this is.
	sh.write("home/.aws/config", "[default]\ns3 =\n  preferred_transfer_client = classic\n")
	common := []string{"HOME=" + sh.path("home"), "LC_ALL=C.UTF-8"}
	server := sh.program("minio", "server", "--quiet", "--address", address, sh.path("data"))
	server.Env = append([]string{
		"MINIO_ROOT_USER=dummy", "MINIO_ROOT_PASSWORD=dummy-secret", "MINIO_UPDATE=off", "MINIO_CALLHOME_ENABLE=off", "MINIO_BROWSER=off",
	}, common...)
	sh.must(server.Start())
	sh.t.Cleanup(func() { _ = server.Wait() }) // the end of the test kills it

	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		response, err := http.Get("http://" + address + "/minio/health/cluster")
		if err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			break
		}
		if time.Now().After(deadline) {
			sh.t.Fatal("MinIO did not start:", err)
		}
	}
	return append(common, "AWS_ENDPOINT_URL=http://"+address, "AWS_ACCESS_KEY_ID=dummy", "AWS_SECRET_ACCESS_KEY=dummy-secret",
		"AWS_DEFAULT_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true")
}

// withTemporaryCredentials returns env with a session of its account in the place of the
// account's own keys, and the secrets of that session.
func (sh *shell) withTemporaryCredentials(env []string) (_, secrets []string) {
	got := sh.scriptIn(env, "aws sts assume-role --role-arn arn:minio:iam:::role/any --role-session-name test --output json")
	var reply struct {
		Credentials struct{ AccessKeyID, SecretAccessKey, SessionToken string }
	}
	if err := json.Unmarshal([]byte(got.stdout), &reply); err != nil {
		sh.t.Fatalf("%v: %+v", err, got)
	}
	c := reply.Credentials
	session := []string{
		"AWS_ACCESS_KEY_ID=" + c.AccessKeyID,
		"AWS_SECRET_ACCESS_KEY=" + c.SecretAccessKey,
		"AWS_SESSION_TOKEN=" + c.SessionToken,
	}
	return slices.Concat(env, session), []string{c.SecretAccessKey, c.SessionToken}
}

func TestManualsRecipeChecksACopyInS3(t *testing.T) {
	if testing.Short() || runtime.GOOS != "linux" {
		t.Skip("starts a server, and needs names of any bytes")
	}
	sh := newShell(t)
	recipe := sh.manual("object-stores.md", "sh")
	upload := strings.TrimSpace(recipe[0])
	check := recipe[1]
	env := sh.startS3()
	// An older CLI would ignore the endpoint, and go to AWS itself.
	var major, minor int
	version := sh.scriptIn(env, "aws --version").stdout
	if _, err := fmt.Sscanf(version, "aws-cli/%d.%d", &major, &minor); err != nil || major*1000+minor < 2023 {
		t.Skipf("needs the AWS CLI 2.23 or later, not %q", version)
	}
	run := func(script string) {
		t.Helper()
		if got := sh.scriptIn(env, script); got.status != 0 {
			t.Fatalf("%s: %+v", script, got)
		}
	}

	// Each upload adds a folder whose objects have another CRC.
	run("aws s3 mb s3://bucket")
	large := make([]byte, 17<<20) // three parts
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	algorithms := []string{"crc64nvme", "crc32", "crc32c"}
	for _, algorithm := range algorithms {
		for name, content := range map[string]string{"large": string(large), "-": "", oddName: digits} {
			sh.write("photos/"+algorithm+"/"+name, content)
		}
		if algorithm == "crc64nvme" { // the default
			run(upload)
		} else {
			run(upload + " --checksum-algorithm " + strings.ToUpper(algorithm))
		}
	}
	sh.want(sh.scriptIn(env, check), outcome{})
	list := sh.read("photos.json")
	for _, algorithm := range algorithms {
		values := regexp.MustCompile(`"`+algorithm+`":"[^"]`).FindAllString(list, -1)
		if len(values) != 3 || strings.Count(list, `==-3"`) != 2 {
			t.Errorf("want three values of %s, and two composite ones in all:\n%s", algorithm, list)
		}
	}

	sh.write("photos/bare", digits)
	run("AWS_REQUEST_CHECKSUM_CALCULATION=when_required " + upload)
	large[9<<20]++
	want := []string{"./bare: NO CRC\n", "./crc32/-: FAILED open or read\n", "./new: NOT LISTED\n"}
	for _, algorithm := range algorithms {
		sh.write("photos/"+algorithm+"/large", string(large))
		want = append(want, "./"+algorithm+"/large: FAILED\n")
	}
	sh.write("photos/new", digits)
	sh.must(os.Remove(sh.path("photos/crc32/-")))

	env, secrets := sh.withTemporaryCredentials(env)
	got := sh.scriptIn(env, "set -x\n"+check) // which shows every command line
	slices.Sort(want)
	if got.status != 1 || !slices.Equal(slices.Sorted(strings.Lines(got.stdout)), want) {
		t.Errorf("got %+v, want %q", got, want)
	}
	for _, secret := range secrets {
		if strings.Contains(got.stderr+sh.read("names.json")+sh.read("photos.json"), secret) {
			t.Error("a secret is on a command line or in a file")
		}
	}
}

// fakeGcloud stands in for gcloud, as its documentation describes it. Its rsync passes over
// links unless it is told not to, and its listing has the fields of the JSON API.
const fakeGcloud = `gcloud() {
  case "$*" in
  *rsync*--no-ignore-symlinks*) crc32c sum -r --json photos > uploaded ;;
  *rsync*) find photos -type f -exec crc32c sum --json {} + > uploaded ;;
  *) jq -s 'map({name: .path, size: (.size | tostring), crc32c: .base64}) + [
       {name: "photos/", size: "0", crc32c: "AAAAAA=="},
       {name: "photos/a\nb", size: "4", crc32c: "rth90Q==", timeDeleted: "2024-01-01T00:00:00Z"}]' uploaded ;;
  esac
}
`

func TestManualsRecipeForGCSChecksWhatItUploads(t *testing.T) {
	sh := newShell(t)
	recipe := sh.manual("object-stores.md", "sh")
	upload, check := recipe[2], recipe[3]
	sh.program("jq")
	sh.write("photos/a\nb", digits)
	sh.must(os.Symlink("a\nb", sh.path("photos/link")))
	sh.want(sh.script(fakeGcloud+upload+check), outcome{})
	sh.write("photos/new", digits)
	sh.want(sh.script(fakeGcloud+check), outcome{"./new: NOT LISTED\n", "crc32c: WARNING: 1 file is NOT listed\n", 1})
}
