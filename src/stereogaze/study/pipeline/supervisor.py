"""The guarantees that Snakemake does not give, added around one run of the workflow.

Snakemake's `onstart` and `onsuccess` handlers are skipped in a module, with `--no-hooks` and when
there is nothing to do. So this module wraps methods of the workflow and of its DAG instead.
"""

import contextlib
import functools
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from snakemake.logging import logger
from snakemake.settings.enums import Quietness

from stereogaze.core.errors import InputError
from stereogaze.study.pipeline.findings import Findings
from stereogaze.study.pipeline.fingerprints import hash_value
from stereogaze.study.pipeline.job import JobArguments
from stereogaze.study.pipeline.ledger import OutputLedger
from stereogaze.study.pipeline.locking import lock_run
from stereogaze.study.pipeline.outputs import StudyOutputs, check_ownership, remove_stale_outputs
from stereogaze.study.pipeline.resources import scale_request
from stereogaze.study.pipeline.run import RunContext
from stereogaze.study.pipeline.terminal import ConciseFilter, exit_on_input_error
from stereogaze.study.pipeline.upgrade import adopt_released_results, back_up_files
from stereogaze.study.project import CONCISE_VARIABLE, RESUME_VARIABLE
lazy from stereogaze.study.pipeline.local_jobs import fork_local_jobs
lazy from stereogaze.study.pipeline.report import customize_report_plugin

type Job = Any


class _Fingerprints(NamedTuple):
    own: str
    """Of a job's code, arguments and input paths. A claim holds it."""
    transitive: str
    """Also of the jobs upstream. The record of a finished file holds it."""


class RunSupervisor:
    """Locks the results, reruns stale jobs, protects users' files and prints the findings."""

    _ledger: OutputLedger

    def __init__(
        self,
        workflow: Any,
        context: RunContext,
        studies: Mapping[str, StudyOutputs],
        read_findings: Callable[[str, StudyOutputs], Findings | None],
    ) -> None:
        self._workflow, self._context, self._studies = workflow, context, studies
        self._read_findings = read_findings
        self._is_module = not workflow.modifier.is_main_snakefile()
        self._is_concise = bool(os.environ.pop(CONCISE_VARIABLE, None))
        self._is_resuming = bool(os.environ.pop(RESUME_VARIABLE, None))
        self._is_writing = self._is_reporting = self._has_started = False
        self._fingerprints: dict[Job, _Fingerprints] = {}

    def install(self) -> None:
        """Wrap the workflow's methods. Call it after the last rule."""
        _wrap_method(self._workflow, "execute", self._execute)
        _wrap_method(self._workflow, "create_report", self._create_report)
        _wrap_method(self._workflow, "_build_dag", self._build_dag)
        self._scale_requests()

    def _scale_requests(self) -> None:
        """Scale the requests of this workflow's jobs, except those of --set-resources."""
        overrides = self._workflow.resource_settings._parsed_overwrite_resources
        file_count = len(self._context.file_hashes.paths)
        for rule in self._workflow.rules:
            is_own_rule = rule.module_globals is self._workflow.globals  # not a parent workflow's
            if is_own_rule and rule.script:
                names = {"mem_mb", "runtime"} & rule.resources.keys()
                for name in names - overrides.get(rule.name, {}).keys():
                    rule.resources[name] = _create_scaled_request(rule.resources[name], file_count)

    def _execute(self, execute: Callable[..., Any], **options: Any) -> Any:
        workflow, executor = self._workflow, options["executor_plugin"].common_settings
        is_real_run = workflow.is_main_process and not executor.dryrun_exec
        with exit_on_input_error(), contextlib.ExitStack() as stack:
            if is_real_run:
                stack.enter_context(
                    lock_run(self._context.results, must_be_alone=self._is_resuming)
                )
                stack.enter_context(self._record_run(is_local=executor.local_exec))
                self._filter_terminal(is_local=executor.local_exec)
                if self._is_resuming:
                    workflow.unlock()
                if executor.local_exec and not self._is_module:  # a parent may set shell.prefix
                    stack.enter_context(fork_local_jobs())
            result = execute(**options)
        if is_real_run and not self._is_module and not self._is_quiet(Quietness.ALL):
            for findings in self._list_findings():
                print(f"\n{findings.format_text()}", flush=True)
        return result

    @contextlib.contextmanager
    def _record_run(self, *, is_local: bool) -> Iterator[None]:
        self._context.file_hashes.save()
        self._is_writing = True
        try:
            yield
        except Exception:
            print(f"The results in {self._context.results} are not current.", file=sys.stderr)
            raise
        finally:
            self._is_writing = False
            if self._has_started:
                if is_local:  # a job on a cluster can outlive this process
                    self._ledger.release_claims()
                with contextlib.suppress(OSError):  # the journal holds every claim
                    self._ledger.save()

    def _create_report(
        self, create_report: Callable[..., None], *, report_plugin: Any, **options: Any
    ) -> None:
        dag_settings = self._workflow.dag_settings
        if not (self._is_module or dag_settings.targets):
            studies = self._studies.items()
            dag_settings.targets = {n for n, s in studies if os.path.exists(s.provenance_file)}
        self._is_reporting = not self._is_module
        self._filter_terminal(is_local=True)
        read_findings = list if self._is_module else self._list_findings
        with exit_on_input_error():
            plugin = customize_report_plugin(report_plugin, read_findings)
            create_report(report_plugin=plugin, **options)

    def _build_dag(self, build_dag: Callable[[], None]) -> None:
        build_dag()
        with exit_on_input_error():
            self._ledger = OutputLedger(self._context.results)
            self._fingerprints = self._compute_fingerprints()
            if self._workflow.is_main_process:
                self._check_results()
            else:
                self._check_against_plan()

    def _compute_fingerprints(self) -> dict[Job, _Fingerprints]:
        """Return the fingerprints of each job of this workflow in the DAG."""
        prefix = f"{self._context.results}/"
        fingerprints: dict[Job, _Fingerprints] = {}
        planned_by_path: dict[str, str] = {}

        def get_input_fingerprint(path: str) -> str | None:
            record = self._ledger.get_record(path)
            return planned_by_path.get(path, record.fingerprint if record else None)

        for job in (*level for level in self._workflow.dag.toposorted()):
            is_inside = job.output and all(path.startswith(prefix) for path in job.output)
            if is_inside and isinstance(job.params.get("arguments"), JobArguments):
                input_paths = list(map(str, job.input))
                input_names = [path.removeprefix(prefix) for path in input_paths]
                own = hash_value([job.params.get("fingerprint"), input_names])
                transitive = hash_value([own, *map(get_input_fingerprint, input_paths)])
                fingerprints[job] = _Fingerprints(own, transitive)
                planned_by_path |= dict.fromkeys(map(str, job.output), transitive)
        return fingerprints

    def _list_current_paths(self) -> set[str]:
        return {
            str(path)
            for job, fingerprints in self._fingerprints.items()
            for path in job.output
            if self._ledger.is_current(path, fingerprints.transitive)
        }

    def _check_against_plan(self) -> None:
        """Stop a cluster job, which plans for itself, if its plan is not the submitted one."""
        for job in filter(self._workflow.dag.needrun, self._fingerprints):
            record = self._ledger.get_record(job.output[0])
            if record and not record.checksum and record.fingerprint != self._fingerprints[job].own:
                raise InputError(
                    f"the configuration, input or code of rule {job.rule.name} changed during the "
                    "run; run the workflow again"
                )

    def _check_results(self) -> None:
        workflow, dag, ledger = self._workflow, self._workflow.dag, self._ledger
        output_paths = {str(path) for job in self._fingerprints for path in job.output}
        unverified_paths = adopt_released_results(ledger, output_paths)
        check_ownership(ledger, output_paths)
        stale_paths = output_paths - self._list_current_paths()
        if self._is_reporting and stale_paths - {s.provenance_file for s in self._studies.values()}:
            raise InputError(
                f"the results in {ledger.results} are not current; run the workflow with the same "
                "configuration before --report"
            )
        if forced_paths := stale_paths - {*job.output for job in dag.needrun_jobs()}:
            dag.forcefiles.update(forced_paths)
            workflow.async_run(dag.update_needrun())
        if self._is_writing and not workflow.touch:
            self._prepare_results(output_paths, unverified_paths)

    def _prepare_results(self, output_paths: set[str], unverified_paths: list[str]) -> None:
        if unverified_paths:
            directory = back_up_files(unverified_paths, self._context.results)
            logger.warning(f"Earlier results that may have been edited were copied to {directory}")
        for study in self._studies.values():
            if study.provenance_file in output_paths:
                remove_stale_outputs(
                    self._ledger, study, output_paths, self._context.file_hashes.paths
                )
        self._ledger.save()
        self._has_started = True
        _wrap_method(self._workflow.dag, "register_running", self._start_jobs)
        _wrap_method(self._workflow.dag, "finish", self._finish_job)

    def _start_jobs(self, register_running: Callable[..., None], jobs: Iterable[Job]) -> None:
        for job in self._select_own_jobs(jobs):
            check_ownership(self._ledger, job.output)
            for study in self._studies.values():
                is_affected = job.output[0].startswith(f"{study.directory}/")
                if is_affected and not self._ledger.is_foreign(study.provenance_file):
                    with contextlib.suppress(FileNotFoundError):
                        os.unlink(study.provenance_file)  # it marks the study as complete
            self._ledger.claim_files(job.output, self._fingerprints[job].own)
        register_running(jobs)

    def _finish_job(self, finish: Callable[..., Any], job: Job, **options: Any) -> Any:
        for own_job in self._select_own_jobs([job]):
            self._ledger.confirm_files(own_job.output, self._fingerprints[own_job].transitive)
        return finish(job, **options)

    def _select_own_jobs(self, jobs: Iterable[Job]) -> list[Job]:
        members = (*(job if job.is_group() else [job]) for job in jobs)
        return [job for job in members if job in self._fingerprints]

    def _list_findings(self) -> list[Findings]:
        """Return the findings in the results that this run targets and that are current."""
        current_paths = set(filter(os.path.exists, self._list_current_paths()))
        findings = (
            self._read_findings(name, replace(study, files=[*current_paths & set(study.files)]))
            for name, study in self._studies.items()
        )
        return list(filter(None, findings))

    def _filter_terminal(self, *, is_local: bool) -> None:
        settings = self._workflow.output_settings
        if self._is_concise and not (settings.verbose or settings.printshellcmds):
            shows_progress = not self._is_quiet(Quietness.ALL, Quietness.PROGRESS)
            ConciseFilter(shows_progress=shows_progress, is_local=is_local).install()

    def _is_quiet(self, *topics: Quietness) -> bool:
        return any(topic in (self._workflow.output_settings.quiet or ()) for topic in topics)


def _wrap_method(instance: object, name: str, wrapper: Callable[..., Any]) -> None:
    """Make `instance.name(...)` call `wrapper(original_method, ...)`."""
    setattr(instance, name, functools.partial(wrapper, getattr(instance, name)))


def _create_scaled_request(resource: Any, file_count: int) -> Callable[..., int]:
    def get_request(wildcards: Any, attempt: int, **options: Any) -> int:
        estimate = resource.evaluate(wildcards, attempt=attempt, **options).value
        return scale_request(resource.name, estimate, file_count, attempt)

    return get_request
